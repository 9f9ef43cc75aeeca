#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "faultline/measures/measure.hpp"
#include "faultline/measures/surprises.hpp"

namespace faultline {

/// `run.precision`. It is tested only at fixed counts of trajectories, so where a run stops does
/// not depend on ranks, threads or interruptions.
class PrecisionGoal {
 public:
  /// The scenario has a precision. Throws InputError if it does not fit the measures.
  PrecisionGoal(const Scenario& scenario, const Model& model, const Measures& measures);

  /// The first count above `trajectories` at which the goal is tested.
  static std::uint64_t next_test(std::uint64_t trajectories);

  /// The tally is at a count that is tested, and is precise enough.
  [[nodiscard]] bool stops(const Tally& tally) const;

  /// Empty if the tally is precise enough.
  [[nodiscard]] std::string shortfall(const Tally& tally) const;

 private:
  /// That of the reported interval, or more where the measure has varied too seldom to trust that.
  [[nodiscard]] double half_width(const Tally& tally) const;

  /// How many values of the sample the error of its mean hangs on.
  [[nodiscard]] double telling_values(const Tally& tally) const;

  std::size_t column_;
  Measure measure_;
  Surprises surprises_;
  std::vector<std::size_t> parts_;  // the columns that it is the sum of, if it has no histogram
  double wanted_;
};

}  // namespace faultline
