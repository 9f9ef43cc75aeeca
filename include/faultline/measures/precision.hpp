#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "faultline/measures/measure.hpp"
#include "faultline/measures/unseen_events.hpp"

namespace faultline {

/// The stopping rule of `run.precision`. It is tested only at fixed counts of trajectories, so
/// where a run stops does not depend on ranks, threads or interruptions.
class PrecisionGoal {
 public:
  /// The scenario must have a precision. Throws InputError if it does not fit the measures.
  PrecisionGoal(const Scenario& scenario, const Model& model, const Measures& measures);

  /// The first count above `trajectories` at which the goal is tested.
  static std::uint64_t next_test(std::uint64_t trajectories);

  /// Whether the tally is at a count that is tested, and is precise enough.
  [[nodiscard]] bool stops(const Tally& tally) const;

  /// A warning that says how far the tally falls short, or nothing if it is precise enough.
  [[nodiscard]] std::string shortfall(const Tally& tally) const;

 private:
  /// The half-width of the reported interval, or more if the measure has seldom varied so far.
  [[nodiscard]] double half_width(const Tally& tally) const;

  /// The number of values in the sample that decide the error of its mean.
  [[nodiscard]] double influential_values(const Tally& tally) const;

  std::size_t column_;
  Measure measure_;
  UnseenEvents unseen_;
  std::vector<std::size_t> parts_;  // the columns that it is the sum of, if it has no histogram
  double wanted_;
};

}  // namespace faultline
