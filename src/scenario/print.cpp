#include "faultline/scenario/print.hpp"

#include <fmt/core.h>

#include "scenario/keys.hpp"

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

}  // namespace

std::string to_toml(const Scenario& scenario) {
  Scenario resolved = scenario;
  resolved.run.horizon = scenario.horizon();
  std::string text;
  for (const Section& section : sections_of(resolved)) {
    if (!section.path.empty()) text += fmt::format("\n[{}]\n", section.path);
    for (const Key& key : section.keys) {
      if (const auto value = key.write ? key.write() : std::nullopt) {
        text += fmt::format("{} = {}\n", key.name, *value);
      }
    }
  }
  return text;
}

std::string key_reference() {
  std::string text =
      "# Scenario keys\n\n"
      "This page is the output of `faultline keys`. [scenario.md](scenario.md) explains "
      "durations,\n"
      "distributions and includes.\n";
  Scenario defaults;
  defaults.failures.emplace_back().name = "NAME";
  for (const Section& section : sections_of(defaults)) {
    text += reference_table(section.path.empty() ? "Top level" : "`[" + section.path + "]`",
                            section.keys);
  }
  DistributionSpec distribution;
  return text + reference_table("A distribution", distribution_keys(distribution, false));
}

}  // namespace faultline
