#pragma once

#include "engine/fault.hpp"
#include "faultline/engine/outcome.hpp"

namespace faultline {

/// What the loop asks of a fault source, as answered by one whose faults are independent.
struct IndependentFaults {
  /// More faults belong to the instant of the last one, and come before any change of phase.
  static constexpr bool mid_event() { return false; }

  /// Takes the event at next_time(). False if that was a change within the source, with no
  /// candidate to pop.
  static constexpr bool prepare(double /*now*/) { return true; }

  /// The last candidate strikes busy and idle units alike.
  static constexpr bool imposed() { return false; }

  /// The last candidate has become a fault.
  static void accept(const Candidate& /*candidate*/) {}

  /// The largest unit whose checkpoints are lost with the last fault.
  static constexpr Extent extent_of(const Mode& mode) { return mode.extent; }

  /// The job's GPUs go from idle to busy.
  static void heat_up(double /*now*/) {}

  static void report(const Outcome& /*outcome*/) {}
};

}  // namespace faultline
