#include "scenario/step_prior.hpp"

#include <algorithm>

#include "faultline/workload/estimate.hpp"

namespace faultline {

void add_step_prior(Scenario& scenario) {
  if (!scenario.workload || scenario.run.point.value_or(false)) return;
  WorkloadSpec& spec = *scenario.workload;
  const std::optional<TodaySpec>& today = scenario.today;
  const bool counts_steps = spec.tokens || (today && (today->steps_done || today->tokens_done));
  const std::string key = "workload.step_factor";
  std::vector<PriorSpec>& priors = scenario.planning.priors;
  if (spec.step_time || !counts_steps || std::ranges::count(priors, key, &PriorSpec::key) > 0) {
    return;
  }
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

}  // namespace faultline
