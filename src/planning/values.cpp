#include "planning/values.hpp"

#include <algorithm>

#include "faultline/scenario/print.hpp"
#include "scenario/toml_text.hpp"

namespace faultline::planning {

Values::Values(const Scenario& scenario) : document_(parse_toml(to_toml(scenario), "scenario")) {}

const Node* Values::find(const std::string& key, const Origin& origin) const {
  return document_.find_path(parse_key(key, origin));
}

double Values::number(const std::string& key) const {
  const Node* value = find(key);
  return value == nullptr ? 0 : amount_of(*value).value_or(Amount{}).value;
}

bool takes_whole_numbers(Variants& variants, const std::string& key) {
  // A key's type is known only to its reader, which names it when it refuses a value.
  Problems problems;
  collect(problems, [&] { variants.with({key + "=1.5"}); });
  return std::any_of(problems.begin(), problems.end(), [&](const Problem& problem) {
    return problem.key == key && problem.remedy.find("whole number") != std::string::npos;
  });
}

Variation all_layouts(const Base& base, const Origin& origin) {
  if (!base.scenario.workload) {
    throw InputError({origin, "workload.parallel", "there is no workload to lay out",
                      "add [workload], or vary other keys"});
  }
  Variation layouts{
      {"workload.parallel.tensor", "workload.parallel.pipeline", "workload.parallel.data"},
      {},
      origin};
  const Values values(base.scenario);
  std::int64_t gpus = 1;
  for (const std::string& key : layouts.keys) gpus *= static_cast<std::int64_t>(values.number(key));
  const auto layers = static_cast<std::int64_t>(values.number("workload.model.layers"));
  const auto widest = std::max(base.scenario.cluster.gpus_per_node,
                               static_cast<std::int64_t>(values.number(layouts.keys.front())));
  for (std::int64_t tensor = 1; tensor <= widest; ++tensor) {
    for (std::int64_t pipeline = 1; pipeline <= layers; ++pipeline) {
      if (gpus % (tensor * pipeline) != 0) continue;
      layouts.values.push_back({std::to_string(tensor), std::to_string(pipeline),
                                std::to_string(gpus / (tensor * pipeline))});
    }
  }
  return layouts;
}

}  // namespace faultline::planning
