#include "scenario/keys.hpp"

#include "scenario/core_tables.hpp"
#include "scenario/job_tables.hpp"

namespace faultline {
namespace {

void declare_mechanism_tables(Scenario& scenario, Tables& tables) {
  for (const Mechanism& mechanism : mechanisms()) {
    if (mechanism.tables != nullptr) mechanism.tables(scenario, tables);
  }
}

Keys all_mode_keys(FailureSpec& mode) {
  std::vector<Keys> parts{core_mode_keys(mode)};
  for (const Mechanism& mechanism : mechanisms()) {
    if (mechanism.mode_keys != nullptr) parts.push_back(mechanism.mode_keys(mode));
  }
  return joined(parts);
}

}  // namespace

void Tables::add(const TablePath& path, Keys keys) {
  std::string key;
  for (const std::string& name : path) key = dotted(key, name);
  sections.push_back({.names = path, .path = key, .keys = std::move(keys)});
}

std::vector<Section> sections_of(Scenario& scenario) {
  Tables tables([](const TablePath&) { return false; });
  declare_core_tables(scenario, tables);
  declare_mechanism_tables(scenario, tables);
  for (FailureSpec& mode : scenario.failures)
    tables.add({"failure", mode.name}, all_mode_keys(mode));
  tables.add({"run"}, run_keys(scenario.run));
  hide_inherited_keys(scenario, tables.sections);
  return std::move(tables.sections);
}

void open_tables(const Node& document, Scenario& scenario) {
  Tables tables([&](const TablePath& path) { return document.find_path(path) != nullptr; });
  declare_mechanism_tables(scenario, tables);
}

Scenario scenario_with_every_table() {
  Scenario scenario;
  scenario.failures.emplace_back().name = "NAME";
  scenario.teams.emplace_back().name = "NAME";
  scenario.jobs.emplace_back().name = "NAME";
  scenario.services.emplace_back().name = "NAME";
  scenario.services.back().demand = DemandSpec{};
  scenario.origins["job"] = {};
  Tables tables([](const TablePath&) { return true; });
  declare_mechanism_tables(scenario, tables);
  return scenario;
}

std::vector<std::vector<std::string>> alternative_keys() {
  return {rate_keys(),
          {"mean", "scale", "median"},
          {"nodes", "gpus"},
          {"events", "low"},
          {"events", "high"},
          {"events", "shared"},
          {"replicas", "autoscale"},
          {"trace", "rates"},
          {"trace", "seconds"},
          {"trace", "daily"},
          {"trace", "weekly"},
          {"rates", "daily"},
          {"seconds", "daily"}};
}

types::Word<Unit> units() {
  return {{"gpu", "node", "rack", "pod", "cluster", "job", "nic", "link", "switch"}};
}

types::Word<Effect> effects() {
  types::Word<Effect> word;
  for (const EffectRule& rule : effect_rules()) word.names.emplace_back(rule.name);
  return word;
}

types::Word<Family> families() {
  return {{"exponential", "weibull", "lognormal", "gamma", "uniform", "empirical"}};
}

}  // namespace faultline
