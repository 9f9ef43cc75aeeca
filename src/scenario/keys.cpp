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
  scenario.origins["job"] = {};
  Tables tables([](const TablePath&) { return true; });
  declare_mechanism_tables(scenario, tables);
  return scenario;
}

Keys distribution_keys(DistributionSpec& spec, bool lifetime) {
  const types::Time time{.may_be_zero = !lifetime};
  return {
      required(key("dist", spec.dist, families(), "The family of the distribution.")),
      key("shape", spec.shape, types::Number{0.05, 1000}, "Shape of a weibull or gamma."),
      key("sigma", spec.sigma, types::Number{lifetime ? 1e-3 : 0, 10},
          "Standard deviation of the logarithm of a lognormal. At least 0.001 in a lifetime."),
      key("mean", spec.mean, time,
          "Mean of an exponential or gamma. It can also replace a weibull's scale or a "
          "lognormal's median."),
      key("scale", spec.scale, time, "Scale of a weibull."),
      key("median", spec.median, time, "Median of a lognormal."),
      key("min", spec.min, any_time, "Lower end of a uniform."),
      key("max", spec.max, any_time, "Upper end of a uniform."),
      key("values", spec.values, types::Times{}, "Equally likely values of an empirical."),
  };
}

std::vector<std::vector<std::string>> alternative_keys() {
  return {rate_keys(),       {"mean", "scale", "median"}, {"nodes", "gpus"},
          {"events", "low"}, {"events", "high"},          {"events", "shared"}};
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
