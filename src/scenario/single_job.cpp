// Lays a [jobs.NAME] over the scenario's defaults. The result is a scenario with one job, on which
// the checks and the step model for [job] run unchanged.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "faultline/core/arithmetic.hpp"
#include "scenario/core_tables.hpp"
#include "scenario/job_tables.hpp"
#include "scenario/workload.hpp"

namespace faultline {
namespace {

bool is_within(std::string_view key, std::string_view table) {
  return key.starts_with(table) && (key.size() == table.size() || key[table.size()] == '.');
}

void forget_table(const std::string& table, Scenario& scenario) {
  // A slash follows the dot in ASCII, so this range is all that begins with "table.".
  const auto forget = [&](auto& keys) {
    keys.erase(table);
    keys.erase(keys.lower_bound(table + "."), keys.lower_bound(table + "/"));
  };
  forget(scenario.origins);
  forget(scenario.derived);
}

/// The keys that a job inherits, by their dotted key, bound to the given structs.
std::map<std::string, Key> inherited_keys(CheckpointSpec& checkpoint, RecoverySpec& recovery) {
  Tables tables([](const TablePath&) { return false; });
  tables.add({"checkpoint"}, checkpoint_keys(checkpoint));
  add_tier_tables({"checkpoint"}, checkpoint, tables);
  tables.add({"recovery"}, outage_keys(recovery, ""));
  std::map<std::string, Key> keys;
  for (Section& section : tables.sections) {
    for (Key& each : section.keys) {
      const std::string name = section.path + "." + each.name;
      keys.emplace(name, std::move(each));
    }
  }
  return keys;
}

/// Returns an inherited key, bound to its default.
const Key& default_of(const std::string& key) {
  static CheckpointSpec checkpoint{.tiers = {TierSpec{}, TierSpec{}}};
  static RecoverySpec recovery;
  static const std::map<std::string, Key> keys = inherited_keys(checkpoint, recovery);
  return keys.at(key);
}

void add_tiers_of(const CheckpointSpec& other, CheckpointSpec& checkpoint) {
  for (std::size_t tier = 0; tier < checkpoint.tiers.size(); ++tier) {
    if (other.tiers[tier] && !checkpoint.tiers[tier]) checkpoint.tiers[tier] = TierSpec{};
  }
}

/// Returns the cluster with no job at all, and with the defaults that every job inherits.
Scenario without_any_job(const Scenario& scenario) {
  Scenario base = without_other_jobs(scenario);
  if (base.workload) {
    for (const auto& [name, key] : inherited_keys(base.checkpoint, base.recovery)) {
      if (base.derived.erase(name) > 0) key.copy_from(default_of(name));
    }
  }
  for (const char* table : {"job", "locality", "elastic", "workload", "today", "cost.tokens"}) {
    forget_table(table, base);
  }
  base.job = {};
  base.today.reset();
  base.planning = {};
  if (base.cost) base.cost->tokens.reset();
  return base;
}

/// Returns the key of as_single_job() for a key within [jobs.NAME].
std::string top_level_key(const std::string& inner) {
  for (const char* table : {"checkpoint", "recovery", "locality", "elastic", "workload"}) {
    if (is_within(inner, table)) return inner;
  }
  return inner == "gpus" ? "job.nodes" : "job." + inner;
}

void take_origins(const Scenario& scenario, const JobGroupSpec& group, Scenario& view) {
  const std::string prefix = group.key() + ".";
  view.origins["job"] = scenario.problem(group.key(), "", "").origin;
  for (auto entry = scenario.origins.lower_bound(prefix);
       entry != scenario.origins.end() && entry->first.starts_with(prefix); ++entry) {
    view.origins[top_level_key(entry->first.substr(prefix.size()))] = entry->second;
  }
  for (auto key = scenario.derived.lower_bound(prefix);
       key != scenario.derived.end() && key->starts_with(prefix); ++key) {
    const std::string name = top_level_key(key->substr(prefix.size()));
    view.derived.insert(name);
    view.origins.erase(name);
  }
}

void take_own_values(const Scenario& scenario, const JobGroupSpec& group, Scenario& view) {
  if (!group.checkpoint && !group.recovery) return;
  CheckpointSpec checkpoint = group.checkpoint.value_or(CheckpointSpec{});
  RecoverySpec recovery = group.recovery.value_or(RecoverySpec{});
  add_tiers_of(checkpoint, view.checkpoint);
  const std::map<std::string, Key> targets = inherited_keys(view.checkpoint, view.recovery);
  const std::string prefix = group.key() + ".";
  for (const auto& [name, own] : inherited_keys(checkpoint, recovery)) {
    // A program that sets a field leaves no origin, so a value other than the default counts too.
    if (scenario.origins.contains(prefix + name) || scenario.derived.contains(prefix + name) ||
        own.write() != default_of(name).write()) {
      targets.at(name).copy_from(own);
    }
  }
}

std::int64_t most_nodes(const JobGroupSpec& group, std::int64_t gpus_per_node) {
  if (group.traced) {
    return divide_up<std::int64_t>(group.traced->most_gpus, gpus_per_node);
  }
  if (!group.nodes && !group.gpus) return 0;
  const JobSize& size = group.gpus ? *group.gpus : *group.nodes;
  const auto* sizes = std::get_if<WeightedSizes>(&size);
  const std::int64_t most =
      sizes != nullptr ? std::ranges::max(sizes->values) : std::get<std::int64_t>(size);
  return group.gpus ? divide_up(most, gpus_per_node) : most;
}

Scenario with_job(Scenario view, const Scenario& scenario, const JobGroupSpec& group) {
  take_origins(scenario, group, view);
  take_own_values(scenario, group, view);
  view.locality = group.locality;
  view.elastic = group.elastic;
  view.workload = group.workload;
  view.nvlink_gpus = group.nvlink_gpus;
  view.job.nodes = most_nodes(group, view.cluster.gpus_per_node);
  if (const Duration* work = group.work ? std::get_if<Duration>(&*group.work) : nullptr) {
    view.job.work = *work;
  }
  return view;
}

/// A stated value wins over what a workload derives. But the storage or start-up that a job's own
/// workload states is more specific than a default for all jobs.
void prefer_own_figures(const Scenario& scenario, const JobGroupSpec& group, Scenario& view) {
  const auto replaces = [&](const char* figure, const std::string& key) {
    if (view.origins.contains(figure) && !scenario.origins.contains(group.key() + "." + key)) {
      view.origins.erase(key);
    }
  };
  const char* save =
      view.checkpoint.background.value_or(false) ? "checkpoint.persist" : "checkpoint.cost";
  replaces("workload.storage.write_gb_s", save);
  replaces("workload.storage.node_gb_s", save);
  replaces("workload.storage.read_gb_s", "checkpoint.load");
  replaces("workload.storage.read_gb_s", "recovery.restart");
  replaces("workload.startup.fixed", "recovery.restart");
  replaces("workload.startup.per_node", "recovery.restart");
}

/// Stores in the group what its workload derived, so that as_single_job() runs no step model.
void keep_derived(Scenario& view, JobGroupSpec& group, Scenario& scenario) {
  const std::string prefix = group.key() + ".";
  for (const std::string& key : view.derived) {
    const std::string inner = key.starts_with("job.") ? key.substr(4) : key;
    if (top_level_key(inner) == key) scenario.derived.insert(prefix + inner);
  }
  if (view.derived.contains("job.nodes")) group.nodes = view.job.nodes;
  if (view.derived.contains("job.work") && view.job.work) group.work = *view.job.work;
  group.locality = view.locality;
  group.elastic = view.elastic;
  group.workload = view.workload;
  group.nvlink_gpus = view.nvlink_gpus;
  if (!group.checkpoint) group.checkpoint.emplace();
  if (!group.recovery) group.recovery.emplace();
  add_tiers_of(view.checkpoint, *group.checkpoint);
  const std::map<std::string, Key> targets = inherited_keys(*group.checkpoint, *group.recovery);
  for (const auto& [name, key] : inherited_keys(view.checkpoint, view.recovery)) {
    if (view.derived.contains(name)) targets.at(name).copy_from(key);
  }
}

/// [power] holds for all jobs, so a job's workload gives only what is true of the GPU itself.
void take_watts(const Scenario& view, Scenario& scenario) {
  if (!view.power) return;
  if (!scenario.power) scenario.power.emplace();
  scenario.power->peak = view.power->peak;
  scenario.power->idle = view.power->idle;
  for (const char* key : {"power.peak", "power.idle"}) {
    if (view.derived.contains(key)) scenario.derived.insert(key);
  }
}

std::optional<std::string> default_text(const std::string& key) {
  if (!is_within(key, "workload")) return default_of(key).write();
  const StorageSpec usual;
  if (key.ends_with("read_gb_s")) return std::nullopt;
  return types::Number::write(key.ends_with("node_gb_s") ? usual.node_gb_s : usual.write_gb_s);
}

/// `table` is the section's path as it would be at the top level.
void hide_unstated_keys(const Scenario& scenario, const std::string& table, Section& section) {
  for (Key& each : section.keys) {
    if (scenario.origins.contains(dotted(section.path, each.name))) continue;
    const std::string key = dotted(table, each.name);
    // A job's tier needs no interval if it inherits one.
    if (scenario.origins.contains(key)) each.required = false;
    each.write = [write = each.write, usual = default_text(key)] {
      return write() == usual ? std::nullopt : write();
    };
  }
}

}  // namespace

Scenario without_other_jobs(Scenario scenario) {
  scenario.scheduler.reset();
  scenario.teams = std::vector<TeamSpec>();
  scenario.jobs = std::vector<JobGroupSpec>();
  scenario.services = std::vector<ServiceSpec>();
  scenario.job.priority.reset();
  scenario.job.team.reset();
  for (const char* table : {"scheduler", "teams", "jobs", "services", "job.priority", "job.team"}) {
    forget_table(table, scenario);
    std::erase_if(scenario.planning.priors,
                  [&](const PriorSpec& prior) { return is_within(prior.key, table); });
  }
  return scenario;
}

Scenario as_single_job(const Scenario& scenario, const JobGroupSpec& group) {
  return with_job(without_any_job(scenario), scenario, group);
}

std::vector<Scenario> as_single_jobs(const Scenario& scenario) {
  const Scenario base = without_any_job(scenario);
  std::vector<Scenario> views;
  views.reserve(scenario.jobs.size());
  for (const JobGroupSpec& group : scenario.jobs) views.push_back(with_job(base, scenario, group));
  return views;
}

Scenario as_single_replica(const Scenario& scenario, const ServiceStageSpec& stage) {
  Scenario view = without_any_job(scenario);
  view.job.nodes = stage.replica_nodes.value_or(1);
  view.locality = stage.locality;
  view.elastic.reset();
  view.workload.reset();
  view.nvlink_gpus.reset();
  view.checkpoint = {.interval = CheckpointRule::continuous};
  view.ladder.reset();
  view.recovery.restart = stage.start.value_or(Duration{});
  for (FailureSpec& mode : view.failures) {
    if (mode.restart) mode.restart = view.recovery.restart;
  }
  return view;
}

bool some_job_has_workload(const Scenario& scenario) {
  return std::ranges::any_of(scenario.jobs,
                             [](const JobGroupSpec& group) { return group.workload.has_value(); });
}

void hide_inherited_keys(const Scenario& scenario, std::vector<Section>& sections) {
  const bool hides_top_level = some_job_has_workload(scenario);
  for (Section& section : sections) {
    const bool is_own = section.is_own_table_of_job();
    if (!is_own && !hides_top_level) continue;
    std::string table;
    for (std::size_t depth = is_own ? 2 : 0; depth < section.names.size(); ++depth) {
      table = dotted(table, section.names[depth]);
    }
    if (is_within(table, "checkpoint") || table == "recovery" ||
        (is_own && table == "workload.storage")) {
      hide_unstated_keys(scenario, table, section);
    }
  }
}

void apply_job_workloads(Scenario& scenario, Problems& problems) {
  if (!some_job_has_workload(scenario)) return;
  const Scenario base = without_any_job(scenario);
  const Checker checker(scenario, problems);
  bool has_watts = scenario.workload.has_value();
  for (JobGroupSpec& group : scenario.jobs) {
    if (!group.workload || group.trace) continue;
    if (checker.invalid(group.key()) || checker.invalid("cluster")) continue;
    Scenario view = with_job(base, scenario, group);
    prefer_own_figures(scenario, group, view);
    Problems found;
    apply_workload(view, found);
    for (Problem& problem : found)
      problems.push_back(in_terms_of(group, scenario, std::move(problem)));
    if (!found.empty()) continue;
    keep_derived(view, group, scenario);
    if (!std::exchange(has_watts, true)) take_watts(view, scenario);
  }
}

Problem in_terms_of(const JobGroupSpec& group, const Scenario& scenario, Problem problem) {
  const auto reworded = [&](std::string text) {
    for (const std::string table : {"job.", "workload.", "locality.", "elastic."}) {
      const std::string own = group.key() + "." + (table == "job." ? "" : table);
      for (std::size_t at = text.find(table); at != std::string::npos; at = text.find(table, at)) {
        const std::size_t end = at + table.size();
        const bool is_key =
            (at == 0 || text[at - 1] == ' ') && end < text.size() && text[end] != ' ';
        if (is_key) text.replace(at, table.size(), own);
        at += is_key ? own.size() : table.size();
      }
    }
    return text;
  };
  problem.what = reworded(problem.what);
  problem.remedy = reworded(problem.remedy);
  const std::string inner = problem.key.starts_with("job.") ? problem.key.substr(4) : problem.key;
  const std::string own = group.key() + "." + inner;
  const bool is_inherited = (is_within(inner, "checkpoint") || is_within(inner, "recovery")) &&
                            !scenario.origins.contains(own);
  if (top_level_key(inner) == problem.key && !is_inherited) {
    problem.key = own;
  } else {
    problem.what = fmt::format("for {}, {}", group.key(), problem.what);
  }
  return problem;
}

}  // namespace faultline
