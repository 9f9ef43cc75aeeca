#pragma once

#include "engine/fault.hpp"
#include "faultline/engine/outcome.hpp"

namespace faultline {

/// The answers to JobFleet that are trivial if all spares are warm and alike. They compile to
/// nothing.
struct PlainFleet {
  static constexpr double next_top_up(double /*now*/, double planned) { return planned; }
  static constexpr bool must_finish_repair(double /*now*/) { return false; }
  static constexpr bool depleted() { return false; }
  static constexpr bool accepts_at_temperature(const Mode& /*mode*/, const Candidate& /*candidate*/,
                                               bool /*busy*/) {
    return true;
  }
  static void take_over_history(const auto& /*work_in_progress*/) {}
  static void report(const Outcome& /*outcome*/) {}
};

}  // namespace faultline
