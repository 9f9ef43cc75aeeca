#pragma once

#include "learning/past_runs.hpp"

namespace faultline::learning {

/// Compares the work that the job did with that of the histories that a belief predicts.
struct ProgressFit {
  double usual = 0;      // hours of work in the median history
  double shortfall = 0;  // how much less the job did; negative if it did more
  double spread = 0;     // half the range of the middle 68% of the shortfalls
  bool explained = true;
};

ProgressFit compare_progress(const Belief& belief, PastRuns& past);

/// Returns the posterior given the work done. With `counts_govern`, the inputs that determine the
/// fault counts are left as they are.
Belief after_progress(const Belief& before, bool counts_govern, PastRuns& past);

}  // namespace faultline::learning
