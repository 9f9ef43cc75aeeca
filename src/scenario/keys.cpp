// Each key is declared once, here or in another *keys.cpp. Reading, suggestions, overrides, the
// resolved scenario and docs/reference/keys.md all come from these lines.

#include "scenario/keys.hpp"

#include "faultline/core/text.hpp"
#include "scenario/optional_tables.hpp"
#include "scenario/workload.hpp"

namespace faultline {
namespace {

using types::Number;
using types::Whole;

Keys top_keys(Scenario& scenario) {
  return {
      key("title", scenario.title, types::Text{}, "Shown above the summary."),
      {"include", "a list of file names",
       "Read first, in order, relative to this file, whose own keys win.", false, nullptr, nullptr},
      {"measured_rates", types::Flag::description(),
       "This file's rates are those of a real fleet, so it drops the [drift], [lemons], "
       "[bad_weeks] and [shortages] of the files before it.",
       false, [](const Node& node) { types::Flag::read(node); }, nullptr},
  };
}

Keys cluster_keys(ClusterSpec& cluster, bool counts_racks) {
  const Key nodes = key("nodes", cluster.nodes, node_count, "All nodes, spares included.");
  return {
      counts_racks ? nodes : required(nodes),
      key("racks", cluster.racks, node_count, "All racks, spares included, in place of `nodes`."),
      key("gpus_per_node", cluster.gpus_per_node, Whole{1, 10'000}, "GPUs in each node."),
      key("nodes_per_rack", cluster.nodes_per_rack, node_count, "Needed by rack and pod modes."),
      key("racks_per_pod", cluster.racks_per_pod, node_count, "Needed by pod modes."),
  };
}

Keys job_keys(JobSpec& job, bool has_workload) {
  const Key nodes = key("nodes", job.nodes, node_count,
                        "Nodes that the job needs in order to run. Required without a workload.");
  return {
      has_workload ? nodes : required(nodes),
      key("work", job.work, positive_time,
          "Run time with no failure and no checkpoint. Without it the job runs to the horizon."),
      key("deadline", job.deadline, positive_time, "The job succeeds only if it is done by then."),
      key("min_goodput", job.min_goodput, Number{0, 1},
          "The job succeeds only if productive time is at least this share of wall time."),
  };
}

Keys checkpoint_keys(CheckpointSpec& checkpoint) {
  return joined(
      {{
           key("interval", checkpoint.interval, types::Interval{},
               "Work between two checkpoints on the file system."),
           key("cost", checkpoint.cost, any_time, "How long a checkpoint blocks the job."),
           key("background", checkpoint.background, types::Flag{},
               "With a workload: its time to save is `persist`, and `cost` is only the copy to the "
               "host."),
           key("keep", checkpoint.keep, Whole{1, 1'000'000'000},
               "The latest checkpoints that are kept, to go back to after corruption. By default "
               "all."),
       },
       storage_keys(checkpoint)});
}

/// Of the recovery table, and of a mode that overrides it.
template <class Spec>
Keys outage_keys(Spec& spec, const std::string& remark) {
  return {
      key("detect", spec.detect, random_time, "From a fault until it is noticed." + remark),
      key("diagnose", spec.diagnose, random_time, "Then until the unit is found." + remark),
      key("restart", spec.restart, random_time,
          "From having all its nodes until the job computes." + remark),
  };
}

Keys repair_keys(RepairSpec& repair) {
  return {
      key("crews", repair.crews, types::WholeOrUnlimited{},
          "Repairs that can go on at once. Each stage has crews of its own."),
      key("relapse", repair.relapse, random_time,
          "From the return of a unit that the stages did not cure until its fault strikes again."),
      key("factor", repair.factor, Number{1e-3, 1e3},
          "Multiplies the `repair` of every mode but planned ones, and the time of every stage."),
      key("hours", repair.hours, types::Hours{},
          "Units come back only in these hours. One that is ready earlier waits, without a crew."),
      key("time_zero", repair.time_zero, types::TimeOfWeek{},
          "Where the week stands when the job starts or, with [today], now. Without it that is "
          "drawn at random."),
  };
}

Key mode_repair_key(FailureSpec& mode) {
  Key declared =
      key("repair", mode.repair, random_time,
          "Time that a crew needs. Without it a fault is transient and no node is replaced.");
  declared.type = R"(a duration, a distribution or "staged")";
  declared.read = [&mode, read_time = declared.read](const Node& node) {
    const std::vector<std::string> word{"staged"};
    mode.staged = nearest(types::word_in(node), word).has_value();
    if (mode.staged)
      types::read_word(node, word);
    else
      read_time(node);
  };
  declared.write = [&mode, write_time = declared.write] {
    return mode.staged ? toml_string("staged") : write_time();
  };
  return declared;
}

Keys clustering_keys(FailureSpec& mode) {
  return {
      key("lemon_factor", mode.lemon_factor, hazard_factor, "Overrides lemons.factor."),
      key("burst", mode.burst, types::Burst{},
          "A fault takes only so many nodes of its unit, chosen at random and repaired singly."),
      key("adjacent", mode.adjacent, types::Flag{},
          "A burst takes consecutive nodes, in as few racks as it can, and not random ones."),
      key("together", mode.together, types::Flag{},
          "All nodes of a burst take the same time to repair."),
      key("spread", mode.spread, probability,
          "Chance that a fault passes to each other node of its rack."),
  };
}

Keys effect_keys(FailureSpec& mode) {
  return {
      key("rung", mode.rung, rungs(),
          "Where on the ladder a restart begins. By default the lowest, but not in_process after a "
          "swap of nodes."),
      key("window", mode.window, any_time,
          "Of drain: the restart begins no sooner than this after the event."),
      key("slowdown", mode.slowdown, Number{1, 1e6},
          "Of slow: work takes this many times as long."),
      key("duration", mode.duration, random_time,
          "Of slow: computing time until it clears by itself. Without it, it never does."),
      key("found", mode.found, probability,
          "Of slow and corrupt: chance that people or checks ever find it. By default 1."),
      key("syndrome", mode.syndrome, syndromes(),
          "How it looks to C4D. By default non_communication_hang for a crash, communication_hang "
          "for a hang and slow_computation for a straggler."),
  };
}

Keys failure_keys(FailureSpec& mode) {
  const Keys keys{
      required(key("unit", mode.unit, units(), "What fails. Each unit has a clock of its own.")),
      key("effect", mode.effect, effects(), "What a fault does to the job."),
      key("lifetime", mode.lifetime, types::LifetimeDistribution{},
          "Time to failure of one new unit. Give one of lifetime, mtbf, fit, afr, every, cycles "
          "and log."),
      key("mtbf", mode.mtbf, positive_time, "Mean of an exponential lifetime of one unit."),
      key("fit", mode.fit, Number{0, 1e15}, "Failures per 1e9 unit-hours; 0 is off."),
      key("afr", mode.afr, Number{0, 1e10}, "Failures per unit-year; 0 is off."),
      key("every", mode.every, positive_time,
          "A planned event: the units take turns, and each has one in this time."),
      key("first", mode.first, any_time, "Time of the first turn. By default that between two."),
      key("cycles", mode.cycles, Number{1, 1e15},
          "Thermal fatigue: mean restarts of the job until one unit fails."),
      key("log", mode.log, types::FaultLog{}, "Faults to replay, with their own times in repair."),
      key("age", mode.age, any_time, "Age of every unit when the warm-up begins."),
      key("idle_factor", mode.idle_factor, Number{0, 1e6},
          "Multiplies the hazard of spares, and of all units during an outage."),
      mode_repair_key(mode),
      key("any_hour", mode.any_hour, types::Flag{},
          "Its units come back at any hour, in spite of repair.hours."),
  };
  return joined({keys, outage_keys(mode, " Overrides [recovery]."), clustering_keys(mode),
                 heat_fault_keys(mode), effect_keys(mode), network_fault_keys(mode.network)});
}

Keys run_keys(RunSpec& run) {
  return {
      key("trajectories", run.trajectories, Whole{1, limits::trajectories},
          "Histories of the job to sample. With a precision it is the most, by default 1e8."),
      key("seed", run.seed, Whole{0, INT64_MAX}, "The same seed gives the same result."),
      key("horizon", run.horizon, positive_time,
          "A trajectory ends here at the latest. The default is 100 times the work."),
      key("warmup", run.warmup, any_time,
          "A new cluster fails and is repaired for this long before the job starts. Without it "
          "the cluster starts in its steady state."),
      key("samples", run.samples, types::Flag{}, "Keep one row for each trajectory."),
      key("precision", run.precision, types::Precision{},
          "Stop as soon as a measure is this precise."),
      key("rare", run.rare, types::Flag{},
          "Also sample for a miss that is too rare to be seen plainly, as --rare does."),
      key("point", run.point, types::Flag{},
          "Take the inputs as exact, as --point does: ignore [prior], and learn nothing from "
          "[today]."),
      key("snapshot_every", run.snapshot_every, positive_time,
          "The most sampling, in real time, that a crash may lose."),
  };
}

Section table(const std::string& name, Keys keys) { return {{name}, name, std::move(keys)}; }

std::vector<Section> optional_sections(Scenario& scenario,
                                       std::function<bool(const TablePath&)> wanted) {
  OptionalTables tables(std::move(wanted));
  declare_risk_tables(scenario, tables);
  declare_fleet_tables(scenario, tables);
  declare_recovery_tables(scenario, tables);
  declare_energy_tables(scenario, tables);
  declare_network_tables(scenario, tables);
  return std::move(tables.sections);
}

}  // namespace

std::vector<Section> sections_of(Scenario& scenario) {
  std::vector<Section> sections{
      {{}, "", joined({top_keys(scenario), planning_keys(scenario.planning)})},
      table("cluster", cluster_keys(scenario.cluster, scenario.origins.contains("cluster.racks"))),
      table("job", job_keys(scenario.job, scenario.workload.has_value())),
      table("checkpoint", checkpoint_keys(scenario.checkpoint)),
      table("recovery", outage_keys(scenario.recovery, "")),
      table("repair", repair_keys(scenario.repair)),
  };
  for (Section& section : optional_sections(scenario, [](const TablePath&) { return false; })) {
    sections.push_back(std::move(section));
  }
  if (scenario.workload) add_workload_sections(*scenario.workload, sections);
  for (FailureSpec& mode : scenario.failures) {
    sections.push_back({{"failure", mode.name}, mode.key(), failure_keys(mode)});
  }
  sections.push_back(table("run", run_keys(scenario.run)));
  return sections;
}

void open_tables(const Node& document, Scenario& scenario) {
  optional_sections(scenario,
                    [&](const TablePath& path) { return document.find_path(path) != nullptr; });
}

Scenario scenario_with_every_table() {
  Scenario scenario;
  scenario.failures.emplace_back().name = "NAME";
  scenario.workload.emplace();
  optional_sections(scenario, [](const TablePath&) { return true; });
  return scenario;
}

Keys distribution_keys(DistributionSpec& spec, bool lifetime) {
  const types::Time time{!lifetime};
  return {
      required(key("dist", spec.dist, families(), "The family.")),
      key("shape", spec.shape, Number{0.05, 1000}, "Of weibull and gamma."),
      key("sigma", spec.sigma, Number{lifetime ? 1e-3 : 0, 10},
          "Of lognormal: the standard deviation of the logarithm. At least 0.001 in a lifetime."),
      key("mean", spec.mean, time,
          "Of exponential and gamma; or in place of weibull's scale or lognormal's median."),
      key("scale", spec.scale, time, "Of weibull."),
      key("median", spec.median, time, "Of lognormal."),
      key("min", spec.min, any_time, "Of uniform."),
      key("max", spec.max, any_time, "Of uniform."),
      key("values", spec.values, types::Times{}, "Of empirical: each is as likely as another."),
  };
}

Keys precision_keys(PrecisionSpec& spec) {
  return {
      required(key("measure", spec.measure, types::Text{},
                   "As in the JSON summary: service_reliability, goodput, time.wait.")),
      required(key("half_width", spec.half_width, types::NumberOrTime{},
                   "Of the 95% interval of its mean: a duration if it is a time.")),
  };
}

std::vector<std::string> rate_keys() {
  return {"lifetime", "mtbf", "fit", "afr", "every", "cycles", "log"};
}

std::vector<std::vector<std::string>> alternative_keys() {
  return {rate_keys(),
          {"mean", "scale", "median"},
          {"events", "low"},
          {"events", "high"},
          {"events", "shared"}};
}

types::Word<Unit> units() {
  return {{"gpu", "node", "rack", "pod", "cluster", "job", "nic", "link", "switch"}};
}

types::Word<Effect> effects() {
  types::Word<Effect> word;
  for (const EffectRule& rule : effect_rules()) word.names.emplace_back(rule.name);
  return word;
}

types::Word<Rung> rungs() { return {{"in_process", "in_job", "requeue", "person"}}; }

types::Word<Syndrome> syndromes() {
  return {{"communication_hang", "non_communication_hang", "slow_communication", "slow_computation",
           "none"}};
}

types::Word<Family> families() {
  return {{"exponential", "weibull", "lognormal", "gamma", "uniform", "empirical"}};
}

}  // namespace faultline
