#include <fmt/format.h>

#include "faultline/planning/question.hpp"
#include "faultline/scenario/print.hpp"
#include "faultline/study/study.hpp"
#include "planning/stage.hpp"
#include "scenario/layers.hpp"
#include "scenario/toml_text.hpp"

namespace faultline::planning {

Base::Base(const std::filesystem::path& file, const std::vector<Override>& overrides)
    : name(file.filename().string()) {
  scenario = Study(load_scenario(file, overrides, files)).scenario;
  if (scenario.run.precision && !scenario.origins.contains("run.trajectories")) {
    throw InputError(scenario.problem("run.precision", "a study samples a fixed number",
                                      "give -n or run.trajectories"));
  }
  Node document = read_with_includes(file);
  for (const Override& option : overrides) apply_override(document, option);
  for (const char* table : {"sweep", "optimize", "prior"}) document.erase(table);
  // Other ranks read no files.
  holds_config = document.find_path({"workload", "model", "config"}) != nullptr;
  if (holds_config) {
    document.member("workload", {}).member("model", {}) =
        *parse_toml(to_toml(scenario), "").find_path({"workload", "model"});
  }
  for (const Node& entry : document.children) {
    toml += fmt::format("{} = {}\n", dotted("", entry.name), toml_of(entry));
  }
}

Scenario Base::with(const std::vector<std::string>& settings) const {
  return scenario_of(toml, settings);
}

}  // namespace faultline::planning
