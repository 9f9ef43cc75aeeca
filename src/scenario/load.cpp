#include "faultline/scenario/load.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "faultline/core/limits.hpp"
#include "faultline/core/text.hpp"
#include "faultline/scenario/print.hpp"
#include "scenario/checker.hpp"
#include "scenario/dates.hpp"
#include "scenario/job_tables.hpp"
#include "scenario/keys.hpp"
#include "scenario/layers.hpp"
#include "scenario/mode_names.hpp"
#include "scenario/placement.hpp"
#include "scenario/prior.hpp"
#include "scenario/step_prior.hpp"
#include "scenario/today.hpp"
#include "scenario/toml_text.hpp"
#include "scenario/traces/demand.hpp"
#include "scenario/traces/load_traces.hpp"
#include "scenario/work_done.hpp"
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

/// A table, such as [failure], whose members are tables that the user names.
struct NamedTables {
  std::string table;
  std::string noun;
  std::string plural;
  std::size_t most;
  std::string remedy_for_too_many;
  std::vector<std::string> defining_keys;  // a member has at least one, unless the list is empty
  std::string remedy_for_new;
  std::string mistaken_for{};  // a table of a like name, whose keys may have been meant

  [[nodiscard]] bool is_defined(const Node& member) const {
    return defining_keys.empty() || std::ranges::any_of(defining_keys, [&](const std::string& key) {
             return member.find(key) != nullptr;
           });
  }
};

/// An override of a member that does not exist would create a new one, which is usually a typo.
std::optional<Problem> misspelt_member(const Node& member, const Node& all,
                                       const NamedTables& kind) {
  if (member.origin.line > 0 || kind.is_defined(member)) return std::nullopt;
  std::vector<std::string> others;
  for (const Node& other : all.children) {
    if (kind.is_defined(other)) others.push_back(other.name);
  }
  const auto meant = nearest(member.name, others);
  return Problem{
      member.origin, dotted(kind.table, member.name), "no such " + kind.noun,
      meant ? fmt::format("did you mean {}?", dotted(kind.table, *meant)) : kind.remedy_for_new};
}

template <class Spec>
std::vector<Spec> named_tables(const Node& document, const NamedTables& kind, Problems& problems) {
  const Node* all = document.find_path(parse_key(kind.table, {}));
  if (all == nullptr) return {};
  const std::string header = kind.table + ".NAME";
  if (!all->is_table()) {
    problems.push_back(not_a_table(*all, kind.table, header));
    return {};
  }
  if (all->children.size() > kind.most) {
    problems.push_back(
        {all->origin, kind.table,
         fmt::format("{} {} are past the limit of {}", with_commas(all->children.size()),
                     kind.plural, with_commas(kind.most)),
         kind.remedy_for_too_many});
    return {};
  }
  std::vector<Spec> specs;
  for (const Node& member : all->children) {
    if (!member.is_table()) {
      problems.push_back(not_a_table(member, dotted(kind.table, member.name), header));
      if (!kind.mistaken_for.empty()) {
        problems.back().remedy += fmt::format(", or did you mean {}?", kind.mistaken_for);
      }
    } else if (const auto problem = misspelt_member(member, *all, kind)) {
      problems.push_back(*problem);
    } else {
      specs.emplace_back().name = member.name;
    }
  }
  return specs;
}

void open_services(const Node& document, Scenario& scenario, Problems& problems) {
  scenario.services =
      named_tables<ServiceSpec>(document,
                                {.table = "services",
                                 .noun = "service",
                                 .plural = "services",
                                 .most = 500,
                                 .remedy_for_too_many = "join the smallest services",
                                 .defining_keys = {"replicas", "autoscale", "stages"},
                                 .remedy_for_new = "to add one, set its replicas and demand too"},
                                problems);
  for (ServiceSpec& service : scenario.services) {
    const Node& table = *document.find_path({"services", service.name});
    const Node* demand = table.find("demand");
    if (demand != nullptr && demand->is_table()) service.demand = DemandSpec{};
    service.stages = named_tables<ServiceStageSpec>(
        document,
        {.table = service.key() + ".stages",
         .noun = "stage",
         .plural = "stages",
         .most = 20,
         .remedy_for_too_many = "join the smallest stages",
         .defining_keys = {"replicas", "autoscale", "request", "prefill", "token_time"},
         .remedy_for_new = "to add one, set its replicas too"},
        problems);
  }
}

void open_named_tables(const Node& document, Scenario& scenario, Problems& problems) {
  constexpr std::size_t most_groups = 2'000;
  scenario.failures = named_tables<FailureSpec>(
      document,
      {.table = "failure",
       .noun = "failure mode",
       .plural = "modes",
       .most = limits::modes,
       .remedy_for_too_many = "join modes that differ only in name, by adding their rates",
       .defining_keys = {"unit"},
       .remedy_for_new = "to add one, set its unit too"},
      problems);
  for (const FailureSpec& mode : scenario.failures) {
    check_exactly_one(*document.find_path({"failure", mode.name}), rate_keys(), mode.key(),
                      problems);
  }
  scenario.jobs = named_tables<JobGroupSpec>(
      document,
      {.table = "jobs",
       .noun = "job",
       .plural = "tables",
       .most = most_groups,
       .remedy_for_too_many = "list the jobs in a CSV file, and give that as a trace",
       .defining_keys = {"nodes", "gpus", "trace", "workload"},
       .remedy_for_new = "to add one, set its nodes and work too",
       .mistaken_for = "job"},
      problems);
  scenario.teams = named_tables<TeamSpec>(document,
                                          {.table = "teams",
                                           .noun = "team",
                                           .plural = "teams",
                                           .most = most_groups,
                                           .remedy_for_too_many = "join the smallest teams",
                                           .defining_keys = {},
                                           .remedy_for_new = ""},
                                          problems);
  open_services(document, scenario, problems);
  if (scenario.is_shared()) scenario.scheduler.emplace();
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
  for (const char* name : {"failure", "jobs", "teams", "services"})
    sections.front().keys.emplace_back().name = name;
  Scenario example = scenario_with_every_table();
  for (const Section& inner : sections_of(example)) {
    if (inner.names.empty()) continue;
    std::vector<std::string> outer(inner.names.begin(), inner.names.end() - 1);
    for (Section& section : sections) {
      if (inner.is_own_table_of_job() && section.names.size() > 1) outer[1] = section.names[1];
      if (section.names == outer &&
          std::ranges::count(section.keys, inner.names.back(), &Key::name) == 0) {
        section.keys.emplace_back().name = inner.names.back();
      }
    }
  }
}

Scenario to_scenario(Node document, const std::vector<Override>& overrides,
                     std::vector<std::filesystem::path>& files, const StoredTraces& stored) {
  Problems problems;
  collect(problems, [&] { apply_overrides(document, overrides); });
  respell_counts(document);
  add_config_file(document, files);
  add_files_of_jobs(document, files);
  add_demand_files(document, files);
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
  open_named_tables(document, scenario, problems);
  open_tables(document, scenario);
  std::vector<Section> sections = sections_of(scenario);
  add_table_names(sections);
  for (const Section& section : sections) read_section(document, section, problems);
  if (scenario.run.precision && !scenario.origins.contains("run.trajectories")) {
    scenario.run.trajectories = 100'000'000;
  }
  refuse_tables_without_job(scenario, problems);
  derive_times_from_dates(scenario, problems);
  if (scenario.workload) read_config(document, "", scenario.workload->model, problems);
  size_cluster(scenario, problems);
  if (scenario.workload) apply_workload(scenario, problems);
  for (JobGroupSpec& group : scenario.jobs) {
    const Node& table = *document.find_path({"jobs", group.name});
    if (group.workload) read_config(table, group.key(), group.workload->model, problems);
  }
  apply_job_workloads(scenario, problems);
  load_traces(document, stored, scenario, problems);
  load_demand(document, scenario, problems);
  add_named_teams(scenario);
  derive_past_pace(scenario, problems);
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

Scenario load_scenario(const ScenarioSource& source, const std::vector<Override>& overrides) {
  std::vector<std::filesystem::path> files;
  return load_scenario(source, overrides, files);
}

Scenario load_scenario(const ScenarioSource& source, const std::vector<Override>& overrides,
                       std::vector<std::filesystem::path>& files, const EarlierScenario& earlier) {
  return to_scenario(read_with_includes(source, files), overrides, files, {.earlier = earlier});
}

Scenario parse_stored_scenario(std::string_view toml) {
  try {
    return parse_scenario(toml);
  } catch (const InputError&) {
    if (parse_toml(without_traces(toml), "scenario").find("workload") == nullptr) throw;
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
  return to_scenario(parse_toml(without_traces(toml), "scenario"), overrides, files,
                     {.attached = attached_traces(toml)});
}

}  // namespace faultline
