#include <fmt/format.h>

#include <algorithm>
#include <map>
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

/// Like apply_learned(), but a step factor of the document's own takes the learned one's relative
/// doubt, as it does in a sweep.
void adopt_learned(Node& document, const std::vector<Difference>& learned,
                   std::set<std::string> own) {
  const Node* factor = document.find_path({"workload", "step_factor"});
  std::vector<Override> again;
  if (factor != nullptr && !own.contains(dotted("prior", "workload.step_factor")) &&
      own.erase("workload.step_factor") > 0) {
    again.push_back({"workload.step_factor=" + toml_of(*factor)});
  }
  apply_learned(document, learned, own);
  apply_overrides(document, again);
}

/// A measured step replaces the modelled one, and with it the factor that was learned for that.
void forget_step_factor(Node& document) {
  if (document.find("workload") != nullptr) document.member("workload", {}).erase("step_factor");
  if (document.find("prior") != nullptr) document.member("prior", {}).erase("workload.step_factor");
}

constexpr const char* inherited_source = "the past of A";

std::vector<Override> as_inherited(const std::vector<std::string>& settings) {
  std::vector<Override> overrides;
  overrides.reserve(settings.size());
  for (const std::string& setting : settings) overrides.push_back({setting, inherited_source});
  return overrides;
}

bool is_inherited(const Scenario& scenario, const std::string& key) {
  const auto origin = scenario.origins.find(key);
  return origin != scenario.origins.end() && origin->second.source.starts_with(inherited_source);
}

/// The keys of a document's `[today]` that give the speed before today, with their values.
std::map<std::string, std::string> stated_speed(const Node& document) {
  std::map<std::string, std::string> values;
  for (const Node& key : document.find("today")->children) {
    if (key.name.starts_with("past_")) values[key.name] = toml_of(key);
  }
  return values;
}

/// The document with the scenario's speed and the `bill` until today, which then hold whatever key
/// is varied.
std::string with_past(Node document, const Scenario& scenario,
                      const std::vector<std::string>& bill) {
  for (const auto& settings : {speed_of_past(scenario), bill}) {
    for (const std::string& setting : settings)
      assign(document, parse_assignment({setting, "[today]"}));
  }
  return with_traces(text_of(document), scenario);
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

  own_past_toml_ = with_traces(text_of(document), stated_);
  if (stated_.today) {
    take_in_past(std::move(document), original);
  } else {
    scenario = stated_;
    toml = stated_toml_ = own_past_toml_;
  }
  resolve_simulation();
}

void Base::take_in_past(Node document, const Base* original) {
  const Node stated_document = document;
  const bool both_have_past = original != nullptr && original->stated_.today;
  const std::set<std::string> own =
      both_have_past ? keys_of(differences(original->stated_, stated_)) : std::set<std::string>{};
  const bool has_same_past = both_have_past && std::ranges::none_of(own, tells_of_past);
  if (has_same_past && !stated_.today->learned && original->scenario.today->learned &&
      !stated_.run.point) {
    adopt_learned(document, differences(original->stated_, original->scenario), own);
    if (stated_.workload && stated_.workload->step_time) forget_step_factor(document);
    if (is_inherited(stated_, "today.past_tokens_per_second")) {
      apply_overrides(document, as_inherited(speed_of_past(original->scenario)));
    }
    scenario = learn_from_today(parse_scenario(with_traces(text_of(document), stated_)));
  } else {
    scenario = learn_from_today(stated_);
    apply_learned(document, differences(stated_, scenario), {});
  }
  const auto has_other_past = [&](const std::string& key) {
    return moves_today(key) || (keeps_past(key) && states(key));
  };
  if (both_have_past && std::ranges::none_of(own, has_other_past)) {
    inherit_paid_past(scenario, original->scenario);
  }
  const std::vector<std::string> bill = bill_of_past(scenario);
  toml = with_past(document, scenario, bill);
  stated_toml_ = with_past(stated_document, stated_, bill);
}

std::vector<Override> Base::with_past_speed(const ScenarioSource& source,
                                            std::vector<Override> changes,
                                            const EarlierScenario& earlier) const {
  std::vector<Override> all = as_inherited(speed_of_past(stated_));
  if (all.empty()) return changes;
  Node document = read_with_includes(source);
  apply_overrides(document, changes);
  const Node own = parse_toml(without_traces(own_past_toml_), "");
  if (document.find("today") == nullptr || stated_speed(document) != stated_speed(own))
    return changes;
  all.insert(all.begin(), changes.begin(), changes.end());
  try {
    std::vector<std::filesystem::path> read;
    const Scenario changed = load_scenario(source, all, read, earlier);
    if (std::ranges::none_of(keys_of(differences(stated_, changed)), moves_today)) return all;
  } catch (const InputError&) {
    return changes;  // it has no speed, or else loading it without one names its error
  }
  return changes;
}

bool Base::states(const std::string& key) const {
  return stated_.origins.contains(key) && !is_inherited(stated_, key);
}

Base Base::stored(std::string name, std::string toml, const std::string& resolved) {
  Base base;
  base.name = std::move(name);
  base.scenario = parse_scenario(resolved);
  base.own_past_toml_ = base.stated_toml_ = base.toml = std::move(toml);
  base.resolve_simulation();
  return base;
}

void Base::resolve_simulation() {
  Scenario without_samples = scenario;
  without_samples.run.samples = false;
  simulation = std::make_shared<Simulation>(std::move(without_samples));
}

void Base::allow_for(const std::vector<Variation>& axes) {
  const auto varies = [&](auto test) {
    return std::ranges::any_of(
        axes, [&](const Variation& axis) { return std::ranges::any_of(axis.keys, test); });
  };
  if (varies(moves_today) || varies(keeps_past)) {
    toml = own_past_toml_;
  } else if (varies(tells_of_past)) {
    toml = stated_toml_;
  } else if (scenario.learns_step_time() &&
             varies([](const std::string& key) { return key == "workload.step_time"; })) {
    Node document = parse_toml(without_traces(toml), "");
    forget_step_factor(document);
    toml = with_traces(text_of(document), stated_);
  }
}

Scenario Base::with(const std::vector<std::string>& settings) const {
  return scenario_of(toml, settings);
}

}  // namespace faultline::planning
