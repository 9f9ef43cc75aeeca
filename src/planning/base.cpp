#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "faultline/learning/learn.hpp"
#include "faultline/planning/question.hpp"
#include "faultline/scenario/print.hpp"
#include "planning/design.hpp"
#include "planning/paid_past.hpp"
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

/// Puts a model's keys in place of its config.json, and names a trace as its stored jobs are named.
void replace_file_names(Node& table, const Node& resolved) {
  if (table.find_path({"workload", "model", "config"}) != nullptr) {
    table.member("workload", {}).member("model", {}) = *resolved.find_path({"workload", "model"});
  }
  if (const Node* trace = resolved.find("trace")) table.member("trace", {}) = *trace;
}

std::set<std::string> keys_of(const std::vector<Difference>& changes) {
  std::set<std::string> keys;
  for (const Difference& change : changes) keys.insert(change.key);
  return keys;
}

/// The key whose value or prior has changed. For a key inside a distribution it is the
/// distribution.
std::string subject_of(const Difference& change, const std::set<std::string>& known) {
  std::vector<std::string> path = parse_key(change.key, {});
  if (path.front() != "prior") return change.key;
  std::string key;
  for (const std::string& name : parse_key(path.back(), {})) {
    if (known.contains(key = dotted(key, name))) break;
  }
  return key;
}

/// Sets what was learned from [today], but leaves alone the keys that are the document's `own`, and
/// their priors.
void apply_learned(Node& document, const std::vector<Difference>& learned,
                   const std::set<std::string>& own) {
  for (const Difference& change : learned) {
    if (own.contains(change.key) || own.contains(subject_of(change, own))) continue;
    Assignment assignment = parse_assignment({change.key + "=" + change.after, "[today]"});
    const std::string& table = assignment.path.front();
    if (table == "prior") document.member(table, {}).erase(assignment.path.back());
    assign(document, std::move(assignment));
  }
}

}  // namespace

Base::Base(const ScenarioSource& source, const std::vector<Override>& overrides,
           const Base* original, const EarlierScenario& earlier)
    : name(source.file.filename().string()),
      stated_(load_scenario(source, overrides, files, earlier)) {
  states_trajectories = !stated_.run.precision || stated_.origins.contains("run.trajectories");
  Node document = read_with_includes(source);
  apply_overrides(document, overrides);
  for (const char* table : {"sweep", "optimize"}) document.erase(table);
  // Other ranks read no files.
  holds_config = document.find_path({"workload", "model", "config"}) != nullptr;
  const Node resolved = parse_toml(to_toml(stated_), "");
  replace_file_names(document, resolved);
  for (const JobGroupSpec& group : stated_.jobs) {
    replace_file_names(document.member("jobs", {}).member(group.name, {}),
                       *resolved.find_path({"jobs", group.name}));
  }
  for (const ServiceSpec& service : stated_.services) {
    if (document.find_path({"services", service.name, "demand", "trace"}) == nullptr) continue;
    traced_services.push_back(service.name);
    document.member("services", {}).member(service.name, {}).member("demand", {}) =
        *resolved.find_path({"services", service.name, "demand"});
  }

  const bool both_have_past = original != nullptr && stated_.today && original->stated_.today;
  const std::set<std::string> own =
      both_have_past ? keys_of(differences(original->stated_, stated_)) : std::set<std::string>{};
  const bool has_same_past = both_have_past && std::ranges::none_of(own, tells_of_past);
  if (has_same_past) inherit_paid_past(stated_, original->stated_);
  state_paid_past(document, stated_);
  stated_toml_ = with_traces(text_of(document), stated_);

  if (has_same_past && !stated_.today->learned && original->scenario.today->learned &&
      !stated_.run.point) {
    apply_learned(document, differences(original->stated_, original->scenario), own);
    scenario = learn_from_today(parse_scenario(with_traces(text_of(document), stated_)));
    scenario.today->paid_nodes = stated_.today->paid_nodes;
    scenario.today->paid_crews = stated_.today->paid_crews;
    scenario.today->cost = stated_.today->cost;
    scenario.today->power = stated_.today->power;
  } else {
    scenario = learn_from_today(stated_);
    if (scenario.today) apply_learned(document, differences(stated_, scenario), {});
  }
  resolve_simulation();
  toml = with_traces(text_of(document), stated_);
}

Base Base::stored(std::string name, std::string toml, const std::string& resolved) {
  Base base;
  base.name = std::move(name);
  base.scenario = parse_scenario(resolved);
  base.stated_toml_ = base.toml = std::move(toml);
  base.resolve_simulation();
  return base;
}

void Base::resolve_simulation() {
  Scenario without_samples = scenario;
  without_samples.run.samples = false;
  simulation = std::make_shared<Simulation>(std::move(without_samples));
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
