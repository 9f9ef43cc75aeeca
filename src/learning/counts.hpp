#pragma once

#include "learning/past_runs.hpp"

namespace faultline::learning {

/// The failures of one mode so far, or the interruptions by several.
struct Count {
  double seen = 0;
  std::vector<std::size_t> modes;
  bool of_interruptions = false;

  double expected = 0;    // under the belief that it was last held against
  double dispersion = 1;  // its variance over its mean, which clustered faults raise

  /// How far it is from what is expected, in standard deviations.
  [[nodiscard]] double surprise() const;
};

/// Those that `[today]` states, with what the stated values lead one to expect.
std::vector<Count> counts_of(const Scenario& scenario, PastRuns& past);

/// The belief after seeing the counts, by Laplace's approximation. For a count whose rate has a
/// prior of `events`, it has the gamma posterior's parameters.
Belief after_counts(const Belief& before, std::vector<Count>& counts, PastRuns& past);

}  // namespace faultline::learning
