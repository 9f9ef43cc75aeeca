#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "faultline/learning/learn.hpp"
#include "faultline/planning/question.hpp"
#include "faultline/scenario/print.hpp"
#include "faultline/study/study.hpp"
#include "planning/stage.hpp"
#include "scenario/layers.hpp"
#include "scenario/toml_text.hpp"

namespace faultline::planning {
namespace {

std::string text_of(const Node& document) {
  std::string toml;
  for (const Node& entry : document.children) {
    toml += fmt::format("{} = {}\n", dotted("", entry.name), toml_of(entry));
  }
  return toml;
}

std::set<std::string> keys_of(const std::vector<Difference>& changes) {
  std::set<std::string> keys;
  for (const Difference& change : changes) keys.insert(change.key);
  return keys;
}

/// The key of the value that a lesson changes or gives a prior: not one within a distribution.
std::string subject_of(const Difference& lesson, const std::set<std::string>& known) {
  std::vector<std::string> path = parse_key(lesson.key, {});
  if (path.front() != "prior") return lesson.key;
  std::string key;
  for (const std::string& name : parse_key(path.back(), {})) {
    if (known.contains(key = dotted(key, name))) break;
  }
  return key;
}

/// Leaves alone the keys that are the document's `own`, and their priors.
void teach(Node& document, const std::vector<Difference>& lessons,
           const std::set<std::string>& own) {
  for (const Difference& lesson : lessons) {
    if (own.contains(lesson.key) || own.contains(subject_of(lesson, own))) continue;
    Assignment assignment = parse_assignment({lesson.key + "=" + lesson.after, "[today]"});
    const std::string& table = assignment.path.front();
    if (table == "prior") document.member(table, {}).erase(assignment.path.back());
    assign(document, std::move(assignment));
  }
}

}  // namespace

Base::Base(const std::filesystem::path& file, const std::vector<Override>& overrides,
           const Base* original)
    : name(file.filename().string()), stated_(load_scenario(file, overrides, files)) {
  if (stated_.run.precision && !stated_.origins.contains("run.trajectories")) {
    throw InputError(stated_.problem("run.precision", "a study samples a fixed number",
                                     "give -n or run.trajectories"));
  }
  Node document = read_with_includes(file);
  apply_overrides(document, overrides);
  for (const char* table : {"sweep", "optimize"}) document.erase(table);
  // Other ranks read no files.
  holds_config = document.find_path({"workload", "model", "config"}) != nullptr;
  if (holds_config) {
    document.member("workload", {}).member("model", {}) =
        *parse_toml(to_toml(stated_), "").find_path({"workload", "model"});
  }
  stated_toml_ = text_of(document);

  const bool has_lessons = original != nullptr && stated_.today && !stated_.today->learned &&
                           original->scenario.today && original->scenario.today->learned;
  const std::set<std::string> own =
      has_lessons ? keys_of(differences(original->stated_, stated_)) : std::set<std::string>{};
  if (has_lessons && !stated_.run.point && std::ranges::none_of(own, tells_of_past)) {
    teach(document, differences(original->stated_, original->scenario), own);
    scenario = learn_from_today(parse_scenario(text_of(document)));
  } else {
    scenario = learn_from_today(stated_);
    if (scenario.today) teach(document, differences(stated_, scenario), {});
  }
  static_cast<void>(Study(scenario));  // what it refuses is refused before any sampling
  toml = text_of(document);
}

void Base::allow_for(const std::vector<Variation>& axes) {
  for (const Variation& axis : axes) {
    if (std::ranges::any_of(axis.keys, tells_of_past)) toml = stated_toml_;
  }
}

Scenario Base::with(const std::vector<std::string>& settings) const {
  return scenario_of(toml, settings);
}

}  // namespace faultline::planning
