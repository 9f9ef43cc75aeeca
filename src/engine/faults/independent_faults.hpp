#pragma once

#include "engine/fault.hpp"
#include "faultline/engine/outcome.hpp"

namespace faultline {

/// The answers to FaultSource that are trivial if faults are independent. They compile to nothing.
struct IndependentFaults {
  static constexpr bool mid_event() { return false; }
  static constexpr bool prepare(double /*now*/) { return true; }
  static constexpr bool imposed() { return false; }
  static void accept(const Candidate& /*candidate*/) {}
  static constexpr BlastRadius blast_radius_of(const Mode& mode) { return mode.blast_radius; }
  static void heat_up(double /*now*/) {}
  static void report(const Outcome& /*outcome*/) {}
};

}  // namespace faultline
