#include "faultline/scenario/print.hpp"

#include <fmt/format.h>

#include <map>
#include <utility>

#include "faultline/core/text.hpp"
#include "scenario/keys.hpp"
#include "scenario/prior.hpp"

namespace faultline {
namespace {

std::string reference_table(const std::string& heading, const Keys& keys) {
  std::string text =
      fmt::format("\n## {}\n\n| Key | Value | Default | Meaning |\n|---|---|---|---|\n", heading);
  for (const Key& key : keys) {
    const std::optional<std::string> initial = key.write ? key.write() : std::nullopt;
    const std::string fallback = key.required ? "required" : initial ? "`" + *initial + "`" : "";
    text += fmt::format("| `{}` | {} | {} | {} |\n", key.name, key.type, fallback, key.help);
  }
  return text;
}

/// Calls `visit(table, name, value)` for each key that has a value, defaults included.
template <class Visit>
void for_each_value(Scenario scenario, Visit visit) {
  // With a scheduler, a horizon that is stated measures other jobs than none does.
  if (!scenario.is_shared()) scenario.run.horizon = scenario.horizon();
  // A workload may give all other keys of [job], and the table must not vanish.
  if (scenario.is_shared() && scenario.has_job())
    scenario.job.priority = scenario.job.priority.value_or(0);
  for (const Section& section : sections_of(scenario)) {
    for (const Key& key : section.keys) {
      if (scenario.derived.contains(dotted(section.path, key.name))) continue;
      if (const auto value = key.write ? key.write() : std::nullopt)
        visit(section.path, key.name, *value);
    }
  }
  for (const PriorSpec& prior : scenario.planning.priors) {
    if (!prior.derived) visit("prior", prior.key, toml_of(prior));
  }
}

}  // namespace

std::string to_toml(const Scenario& scenario) {
  std::string text;
  std::string open_table;
  for_each_value(scenario,
                 [&](const std::string& table, const std::string& name, const std::string& value) {
                   if (table != open_table) text += fmt::format("\n[{}]\n", open_table = table);
                   text += fmt::format("{} = {}\n", dotted("", name), value);
                 });
  return text;
}

std::vector<Difference> differences(const Scenario& before, const Scenario& after) {
  std::map<std::string, Difference> all;
  const auto note = [&](const Scenario& scenario, std::string Difference::*side) {
    for_each_value(
        scenario, [&](const std::string& table, const std::string& name, const std::string& value) {
          const std::string key = dotted(table, name);
          all.try_emplace(key, Difference{key, "not set", "not set"}).first->second.*side = value;
        });
  };
  note(before, &Difference::before);
  note(after, &Difference::after);
  std::vector<Difference> changed;
  for (const auto& [key, difference] : all) {
    if (difference.before != difference.after) changed.push_back(difference);
  }
  return changed;
}

std::string key_reference() {
  std::string text =
      "# Scenario keys\n\n"
      "This page is the output of `faultline keys`. [scenario.md](scenario.md) explains "
      "durations,\n"
      "distributions and includes.\n";
  Scenario defaults = scenario_with_every_table();
  defaults.jobs.front().workload.reset();  // it would hide the defaults of checkpoints and recovery
  const std::vector<Section> sections = sections_of(defaults);
  std::vector<std::string> headings;
  for (auto section = sections.begin(); section != sections.end(); ++section) {
    if (section->keys.empty() || section->is_own_table_of_job()) continue;
    headings.push_back(section->path.empty() ? "Top level" : "`[" + section->path + "]`");
    const auto next = section + 1;
    if (next != sections.end() &&
        reference_table("", next->keys) == reference_table("", section->keys))
      continue;
    text += reference_table(listed(std::exchange(headings, {}), "and"), section->keys);
  }
  PrecisionSpec precision;
  text += reference_table("`run.precision`", precision_keys(precision));
  DistributionSpec distribution;
  return text + reference_table("A distribution", distribution_keys(distribution, false));
}

}  // namespace faultline
