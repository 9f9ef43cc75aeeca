#pragma once

#include "learning/past_runs.hpp"

namespace faultline::learning {

/// An observed count: the failures of one mode, or the interruptions that several modes caused.
struct Count {
  double seen = 0;
  std::vector<std::size_t> modes;
  bool of_interruptions = false;

  double expected = 0;    // under the belief that it was last compared with
  double dispersion = 1;  // its variance over its mean, which clustered faults raise

  /// Returns how many standard deviations `seen` lies from `expected`.
  [[nodiscard]] double surprise() const;
};

/// Returns the counts that `[today]` gives, with their expectations under the stated values.
std::vector<Count> counts_of(const Scenario& scenario, PastRuns& past);

/// Returns the posterior given the counts, by Laplace's approximation. For a rate with a prior of
/// `events`, that matches the exact gamma posterior.
Belief after_counts(const Belief& before, std::vector<Count>& counts, PastRuns& past);

}  // namespace faultline::learning
