#include "faultline/scenario/load.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "faultline/core/limits.hpp"
#include "faultline/core/text.hpp"
#include "scenario/checker.hpp"
#include "scenario/keys.hpp"
#include "scenario/layers.hpp"
#include "scenario/mode_names.hpp"
#include "scenario/placement.hpp"
#include "scenario/prior.hpp"
#include "scenario/step_prior.hpp"
#include "scenario/today.hpp"
#include "scenario/toml_text.hpp"
#include "scenario/workload.hpp"
#include "scenario/workload_config.hpp"

namespace faultline {
namespace {

/// Returns the total length of the dotted keys under `node`. Origins and problems store each key in
/// full, so a long table name with many keys could otherwise exhaust the memory.
std::size_t full_key_bytes(const Node& node, std::size_t above) {
  std::size_t bytes = 0;
  for (const Node& child : node.children) {
    const std::size_t own = above + child.name.size();
    bytes += (node.is_table() ? own : 0) + full_key_bytes(child, own);
  }
  return bytes;
}

void record_origins(const Node& node, const std::string& path, Scenario& scenario) {
  scenario.origins[path] = node.origin;
  if (!node.is_table()) return;
  for (const Node& child : node.children) record_origins(child, dotted(path, child.name), scenario);
}

Problem not_a_table(const Node& node, const std::string& path, const std::string& header) {
  return {node.origin, path, node.shown() + " is not a table",
          fmt::format("put its keys under a line [{}]", header)};
}

/// An override of a mode that does not exist would create a new one, which is usually a typo.
std::optional<Problem> misspelt_mode(const Node& mode, const Node& modes) {
  if (mode.origin.line > 0 || mode.find("unit") != nullptr) return std::nullopt;
  std::vector<std::string> others;
  for (const Node& other : modes.children) {
    if (other.find("unit") != nullptr) others.push_back(other.name);
  }
  const auto meant = nearest(mode.name, others);
  return Problem{mode.origin, dotted("failure", mode.name), "no such failure mode",
                 meant ? fmt::format("did you mean {}?", dotted("failure", *meant))
                       : "to add one, set its unit too"};
}

std::vector<FailureSpec> named_modes(const Node& document, Problems& problems) {
  const Node* modes = document.find("failure");
  if (modes == nullptr) return {};
  if (!modes->is_table()) {
    problems.push_back(not_a_table(*modes, "failure", "failure.NAME"));
    return {};
  }
  if (modes->children.size() > limits::modes) {
    problems.push_back(
        {modes->origin, "failure",
         fmt::format("{} modes are past the limit of {}", with_commas(modes->children.size()),
                     with_commas(limits::modes)),
         "join modes that differ only in name, by adding their rates"});
    return {};
  }
  std::vector<FailureSpec> specs;
  for (const Node& mode : modes->children) {
    if (!mode.is_table()) {
      problems.push_back(not_a_table(mode, dotted("failure", mode.name), "failure.NAME"));
    } else if (const auto problem = misspelt_mode(mode, *modes)) {
      problems.push_back(*problem);
    } else {
      specs.emplace_back().name = mode.name;
      check_exactly_one(mode, rate_keys(), specs.back().key(), problems);
    }
  }
  return specs;
}

void read_section(const Node& document, const Section& section, Problems& problems) {
  Node absent;
  absent.origin = document.origin;
  const Node* table = document.find_path(section.names);
  if (table == nullptr) table = &absent;
  if (table->is_table()) {
    read_keys(*table, section.keys, section.path, problems);
  } else {
    problems.push_back(not_a_table(*table, section.path, section.path));
  }
}

/// Adds the names of each table's sub-tables to its keys, so that they are not reported as unknown.
/// The sub-tables are read as sections of their own.
void add_table_names(std::vector<Section>& sections) {
  sections.front().keys.emplace_back().name = "failure";
  Scenario example = scenario_with_every_table();
  for (const Section& inner : sections_of(example)) {
    if (inner.names.empty()) continue;
    const std::vector<std::string> outer(inner.names.begin(), inner.names.end() - 1);
    for (Section& section : sections) {
      if (section.names == outer) section.keys.emplace_back().name = inner.names.back();
    }
  }
}

Scenario to_scenario(Node document, const std::vector<Override>& overrides,
                     std::vector<std::filesystem::path>& files) {
  Problems problems;
  collect(problems, [&] { apply_overrides(document, overrides); });
  respell_counts(document);
  add_config_file(document, files);
  if (const Node* include = document.find("include")) {
    problems.push_back(
        {include->origin, "include", "only a file can include files", "move it into the file"});
  }

  if (full_key_bytes(document, 0) > 16 * limits::scenario_bytes) {
    throw InputError({document.origin, "", "has too many keys under too long a name",
                      fmt::format("keep names within {} bytes", limits::name_bytes)});
  }

  Scenario scenario;
  record_origins(document, "", scenario);
  scenario.failures = named_modes(document, problems);
  open_tables(document, scenario);
  std::vector<Section> sections = sections_of(scenario);
  add_table_names(sections);
  for (const Section& section : sections) read_section(document, section, problems);
  if (scenario.run.precision && !scenario.origins.contains("run.trajectories")) {
    scenario.run.trajectories = 100'000'000;
  }
  if (scenario.workload) read_config(document, scenario.workload->model, problems);
  size_cluster(scenario, problems);
  if (scenario.workload) apply_workload(scenario, problems);
  derive_work_done(scenario, problems);
  check_consistency(scenario, problems);
  if (problems.empty()) check_learned_past(scenario, problems);
  if (problems.empty()) check_priors(scenario, problems);

  std::stable_sort(problems.begin(), problems.end(), [](const Problem& a, const Problem& b) {
    // Problems without a line come last, because a missing key is often just misspelt elsewhere.
    return std::tuple(a.origin.line == 0, a.origin.source, a.origin.line) <
           std::tuple(b.origin.line == 0, b.origin.source, b.origin.line);
  });
  throw_if_any(std::move(problems));
  add_step_prior(scenario);
  return scenario;
}

}  // namespace

Scenario load_scenario(const std::filesystem::path& file, const std::vector<Override>& overrides) {
  std::vector<std::filesystem::path> files;
  return load_scenario(file, overrides, files);
}

Scenario load_scenario(const std::filesystem::path& file, const std::vector<Override>& overrides,
                       std::vector<std::filesystem::path>& files) {
  return to_scenario(read_with_includes(file, files), overrides, files);
}

Scenario parse_stored_scenario(std::string_view toml) {
  try {
    return parse_scenario(toml);
  } catch (const InputError&) {
    if (parse_toml(toml, "scenario").find("workload") == nullptr) throw;
    return parse_scenario(
        toml, {{"workload.hardware.nvlink_gpus=1"}, {"workload.hardware.memory_gib=1e6"}});
  }
}

Scenario parse_scenario(std::string_view toml, const std::vector<Override>& overrides) {
  std::vector<std::filesystem::path> files;
  return parse_scenario(toml, overrides, files);
}

Scenario parse_scenario(std::string_view toml, const std::vector<Override>& overrides,
                        std::vector<std::filesystem::path>& files) {
  return to_scenario(parse_toml(toml, "scenario"), overrides, files);
}

}  // namespace faultline
