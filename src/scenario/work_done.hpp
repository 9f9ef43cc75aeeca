#pragma once

#include "faultline/scenario/scenario.hpp"

// Turns the steps or the tokens that a job has done until today into hours of work.

namespace faultline {

/// The one of `work_done`, `steps_done` and `tokens_done` that gives the progress.
std::string progress_key(const TodaySpec& today);

struct JobSpeed {
  double tokens_per_second = 0;
  double tokens_per_step = 0;  // 0 without a workload
};

/// The speed of `[job]` while nothing fails, if it has a past whose work depends on that.
std::optional<JobSpeed> speed_of_job(const Scenario& scenario);

/// Turns the speed before today into `today.past_pace`, which stays true when the step time is
/// drawn or learned. Call it once, after apply_workload.
void derive_past_pace(Scenario& scenario, Problems& problems);

/// Sets `today.work_done` from steps or tokens, if those are given. Call it after apply_workload.
void derive_work_done(Scenario& scenario, Problems& problems);

}  // namespace faultline
