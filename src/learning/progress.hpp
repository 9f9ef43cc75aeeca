#pragma once

#include "learning/past_runs.hpp"

namespace faultline::learning {

/// The work that was done, against that of the histories that a belief gives.
struct Verdict {
  double usual = 0;      // hours of work in the median history
  double shortfall = 0;  // of the job's, from that; negative if it did more
  double spread = 0;     // of the histories' shortfalls: half the range of their middle 68%
  bool explained = true;
};

Verdict judge_progress(const Belief& belief, PastRuns& past);

/// The belief after seeing how much work was done. With `counts_govern`, it stays as it is of the
/// inputs that set the counts.
Belief after_progress(const Belief& before, bool counts_govern, PastRuns& past);

}  // namespace faultline::learning
