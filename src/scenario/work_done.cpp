#include "scenario/work_done.hpp"

#include <algorithm>
#include <utility>

#include "faultline/scenario/racks.hpp"
#include "faultline/workload/estimate.hpp"

namespace faultline {
namespace {

/// Converts the steps or tokens done into work. Returns nothing if the scenario does not say how
/// long a step or a token takes.
std::optional<Duration> time_of_progress(const Scenario& scenario) {
  const TodaySpec& today = *scenario.today;
  if (!scenario.workload) {
    const std::optional<double> tokens = scenario.cost ? scenario.cost->tokens : std::nullopt;
    if (!today.tokens_done || !tokens || !scenario.job.work) return std::nullopt;
    return *scenario.job.work * (*today.tokens_done / *tokens);
  }
  const WorkloadEstimate estimate = estimate_workload(*scenario.workload, site_of(scenario));
  const double past_step =
      today.past_tokens_per_step.value_or(estimate.tokens_per_step) / estimate.tokens_per_step;
  const double steps = today.steps_done ? *today.steps_done * past_step
                                        : *today.tokens_done / estimate.tokens_per_step;
  return std::chrono::duration<double>(steps * estimate.step_seconds);
}

}  // namespace

std::string progress_key(const TodaySpec& today) {
  return today.steps_done    ? "today.steps_done"
         : today.tokens_done ? "today.tokens_done"
                             : "today.work_done";
}

std::optional<JobSpeed> speed_of_job(const Scenario& scenario) {
  if (!scenario.today || scenario.today->elapsed == Duration{}) return std::nullopt;
  if (scenario.workload) {
    const WorkloadEstimate estimate = estimate_workload(*scenario.workload, site_of(scenario));
    return JobSpeed{estimate.tokens_per_step / estimate.step_seconds, estimate.tokens_per_step};
  }
  if (!scenario.today->tokens_done || !scenario.cost || !scenario.cost->tokens ||
      !scenario.job.work) {
    return std::nullopt;
  }
  const std::chrono::duration<double> seconds = *scenario.job.work;
  return JobSpeed{*scenario.cost->tokens / seconds.count()};
}

void derive_past_pace(Scenario& scenario, Problems& problems) {
  if (!scenario.today || !problems.empty()) return;
  TodaySpec& today = *scenario.today;
  if (const std::optional<double> before =
          std::exchange(today.past_tokens_per_second, std::nullopt)) {
    const std::optional<JobSpeed> speed = speed_of_job(scenario);
    if (!speed) {
      problems.push_back(
          scenario.problem("today.past_tokens_per_second", "there are not two speeds to compare",
                           "give today.elapsed and a [workload], or use today.past_pace"));
      return;
    }
    today.past_pace = today.past_pace.value_or(1) * (speed->tokens_per_second / *before);
    if (today.past_tokens_per_step == speed->tokens_per_step) today.past_tokens_per_step.reset();
  }
  if (today.past_pace == 1) today.past_pace.reset();
}

void derive_work_done(Scenario& scenario, Problems& problems) {
  if (!scenario.today || (!scenario.today->steps_done && !scenario.today->tokens_done)) return;
  TodaySpec& today = *scenario.today;
  const std::string key = progress_key(today);
  if (scenario.origins.contains("today.work_done") || (today.steps_done && today.tokens_done)) {
    problems.push_back(scenario.problem(key, "the progress is given twice",
                                        "keep one of work_done, steps_done and tokens_done"));
  }
  if (!problems.empty()) return;
  today.work_by_steps = time_of_progress(scenario);
  if (!today.work_by_steps) {
    problems.push_back(scenario.problem(key, "nothing says how much work that is",
                                        today.steps_done
                                            ? "add [workload], or give today.work_done"
                                            : "add [workload], or job.work and cost.tokens"));
    return;
  }
  scenario.derived.insert("today.work_done");
  *today.work_by_steps *= today.past_pace.value_or(1);
  // If the job ran faster than the step model allows, learning will correct the model, so the work
  // is capped here instead of being refused.
  today.work_done = scenario.learns_step_time()
                        ? std::min(*today.work_by_steps, today.running_time())
                        : *today.work_by_steps;
}

}  // namespace faultline
