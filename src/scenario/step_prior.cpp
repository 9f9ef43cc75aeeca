#include "scenario/step_prior.hpp"

#include <algorithm>

#include "faultline/workload/estimate.hpp"

namespace faultline {
namespace {

void add_prior_of_factor(WorkloadSpec& spec, const std::string& key, Scenario& scenario) {
  std::vector<PriorSpec>& priors = scenario.planning.priors;
  if (spec.step_time || std::ranges::count(priors, key, &PriorSpec::key) > 0) return;
  if (!spec.step_factor) scenario.derived.insert(key);
  const double middle = spec.step_factor.emplace(spec.step_factor.value_or(1));
  const double factor = step_error_of(spec).factor;
  priors.push_back({.key = key,
                    .events = std::nullopt,
                    .low = Amount{middle / factor},
                    .high = Amount{middle * factor},
                    .origin = scenario.problem(key, "", "").origin,
                    .derived = true});
}

}  // namespace

void add_step_prior(Scenario& scenario) {
  if (scenario.run.point.value_or(false)) return;
  const std::optional<TodaySpec>& today = scenario.today;
  const bool counts_steps = today && (today->steps_done || today->tokens_done);
  if (scenario.workload && (scenario.workload->tokens || counts_steps)) {
    add_prior_of_factor(*scenario.workload, "workload.step_factor", scenario);
  }
  for (JobGroupSpec& group : scenario.jobs) {
    if (!group.workload || !group.workload->tokens) continue;
    add_prior_of_factor(*group.workload, group.key() + ".workload.step_factor", scenario);
  }
}

}  // namespace faultline
