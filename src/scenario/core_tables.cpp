#include "scenario/core_tables.hpp"

#include <fmt/format.h>

#include "faultline/core/text.hpp"
#include "scenario/dates.hpp"

namespace faultline {
namespace {

Keys top_keys(Scenario& scenario) {
  return {
      key("title", scenario.title, types::Text{}, "Text shown above the summary."),
      {.name = "include",
       .type = "a list of file names",
       .help = "Files to read first, in order. Paths are relative to this file, and its own keys "
               "override theirs."},
      {.name = "measured_rates",
       .type = types::Flag::description(),
       .help = "Says that this file's rates were measured on a real fleet. It then drops the "
               "[drift], [lemons], [bad_weeks] and [shortages] of earlier files.",
       .read = [](const Node& node) { types::Flag::read(node); }},
  };
}

Keys cluster_keys(ClusterSpec& cluster, bool counts_racks) {
  const Key nodes = key("nodes", cluster.nodes, node_count, "Number of nodes, spares included.");
  return {
      counts_racks ? nodes : required(nodes),
      key("racks", cluster.racks, node_count,
          "Number of racks, spares included. Replaces `nodes`."),
      key("gpus_per_node", cluster.gpus_per_node, types::Whole{1, 10'000}, "GPUs in each node."),
      key("nodes_per_rack", cluster.nodes_per_rack, node_count,
          "Nodes in each rack. Needed if racks or pods can fail."),
      key("racks_per_pod", cluster.racks_per_pod, node_count,
          "Racks in each pod. Needed if pods can fail."),
  };
}

Keys job_keys(JobSpec& job, bool has_workload) {
  const Key nodes = key("nodes", job.nodes, node_count,
                        "Nodes that the job needs in order to run. Required without a workload.");
  return {
      has_workload ? nodes : required(nodes),
      key("work", job.work, positive_time,
          "Run time with no failure and no checkpoint. Without it the job runs to the horizon."),
      key("start", job.start, types::CalendarDate{},
          "When the job begins. Results then give dates, and other keys can take them."),
      time_or_date_key("deadline", job.deadline, job.deadline_date,
                       "The job succeeds only if it is done by then. A date without a time means "
                       "the end of that day."),
      key("min_goodput", job.min_goodput, probability,
          "The job succeeds only if productive time is at least this share of wall time (ETTR)."),
      key("priority", job.priority, job_priority,
          "With a scheduler: the job's place among the others. By default 0."),
      key("team", job.team, types::Text{}, "With a scheduler: the team that the job counts for."),
  };
}

Keys repair_keys(RepairSpec& repair) {
  return {
      key("crews", repair.crews, types::WholeOrUnlimited{},
          "How many repairs can go on at once. Each repair stage has crews of its own."),
      key("relapse", repair.relapse, random_time,
          "Time until a unit fails again, after the repair stages return it unfixed."),
      key("factor", repair.factor, types::Number{1e-3, 1e3},
          "Multiplies the time of every repair stage, and the `repair` of every mode except "
          "planned ones."),
      key("hours", repair.hours, types::Hours{},
          "Repaired units return to service only in these hours. A unit that is ready earlier "
          "waits, without occupying a crew."),
      key("time_zero", repair.time_zero, types::TimeOfWeek{},
          "Time of the week when the job starts or, with [today], now. By default it follows from "
          "job.start. Otherwise it is random with `hours`, and Monday 00:00 without."),
  };
}

void check_sizes(const Scenario& scenario, Checker& checker) {
  const ClusterSpec& cluster = scenario.cluster;
  if (cluster.nodes > 0 && scenario.job.nodes > cluster.nodes) {
    checker.report("job.nodes",
                   fmt::format("the job needs {} nodes but the cluster has {}", scenario.job.nodes,
                               cluster.nodes),
                   "lower job.nodes or raise cluster.nodes, which includes the spares");
  }
  if (cluster.nodes * cluster.gpus_per_node > limits::gpus) {
    checker.report("cluster.nodes",
                   fmt::format("{} nodes of {} GPUs are past the limit of {} GPUs", cluster.nodes,
                               cluster.gpus_per_node, with_commas(limits::gpus)),
                   "check cluster.nodes and cluster.gpus_per_node");
  }
  checker.refuse_unless(checker.given("cluster.nodes_per_rack"), "cluster.racks_per_pod",
                        "there are no racks", "add cluster.nodes_per_rack");
}

void check_times(const Scenario& scenario, Checker& checker) {
  const JobSpec& job = scenario.job;
  if (!checker.given("job.work") && !checker.given("run.horizon")) {
    checker.report("job.work", "the job would never end", "give job.work, run.horizon or both");
  } else if (checker.given("job.deadline") && !checker.given("job.work")) {
    checker.report("job.deadline", "a job without work never finishes",
                   "add job.work, or use job.min_goodput");
  } else if (job.deadline && job.work && !checker.invalid("run.horizon") &&
             *job.deadline > scenario.horizon() * (1 + slack)) {
    checker.report("job.deadline",
                   fmt::format("{} is beyond the horizon, {}", exact_text(*job.deadline),
                               exact_text(scenario.horizon())),
                   "set run.horizon to the deadline or later");
  }
}

}  // namespace

Keys checkpoint_keys(CheckpointSpec& checkpoint) {
  const Keys own{
      key("interval", checkpoint.interval, types::Interval{},
          "Work between two checkpoints on the file system."),
      key("cost", checkpoint.cost, any_time, "How long a checkpoint blocks the job."),
      key("background", checkpoint.background, types::Flag{},
          "Makes a workload save asynchronously: its save time becomes `persist`, and `cost` is "
          "only the copy to the host."),
      key("keep", checkpoint.keep, types::Whole{1, 1'000'000'000},
          "How many of the latest checkpoints are kept, to roll back to after corruption. By "
          "default all."),
  };
  return joined({own, save_and_load_keys(checkpoint)});
}

void declare_core_tables(Scenario& scenario, Tables& tables) {
  tables.add({}, joined({top_keys(scenario), planning_keys(scenario.planning)}));
  tables.add({"cluster"},
             cluster_keys(scenario.cluster, scenario.origins.contains("cluster.racks")));
  if (expects_job(scenario)) {
    tables.add({"job"}, job_keys(scenario.job, scenario.workload.has_value()));
  }
  tables.add({"checkpoint"}, checkpoint_keys(scenario.checkpoint));
  tables.add({"recovery"}, outage_keys(scenario.recovery, ""));
  tables.add({"repair"}, repair_keys(scenario.repair));
}

Keys run_keys(RunSpec& run) {
  return {
      key("trajectories", run.trajectories, types::Whole{1, limits::trajectories},
          "Histories of the job to simulate. With `precision` it is an upper limit, by default "
          "1e8."),
      key("seed", run.seed, types::Whole{0, INT64_MAX}, "The same seed gives the same result."),
      key("horizon", run.horizon, positive_time,
          "Time at which a trajectory ends at the latest. By default 100 times the work. "
          "With a scheduler, the jobs that are submitted until then are measured, each to its "
          "end."),
      key("warmup", run.warmup, any_time,
          "How long a new cluster is simulated before the job starts. Without it the cluster "
          "starts in its steady state."),
      key("samples", run.samples, types::Flag{},
          "Whether the result file has one row for each trajectory."),
      key("precision", run.precision, types::Precision{},
          "Stops the run as soon as a measure is this precise."),
      key("rare", run.rare, types::Flag{},
          "Also estimates a very small chance of a miss by importance sampling, as --rare does."),
      key("point", run.point, types::Flag{},
          "Takes the inputs as exact, as --point does: ignores [prior], and learns nothing from "
          "[today]."),
      key("snapshot_every", run.snapshot_every, positive_time,
          "Real time between snapshots, which is the most that a killed run loses."),
  };
}

Keys precision_keys(PrecisionSpec& spec) {
  return {
      required(key("measure", spec.measure, types::Text{},
                   "A name from the JSON summary, such as service_reliability or time.wait.")),
      required(key("half_width", spec.half_width, types::NumberOrTime{},
                   "Half the width of the 95% interval of its mean. A duration if the measure is a "
                   "time.")),
  };
}

void check_core_tables(const Scenario& scenario, Checker& checker) {
  check_sizes(scenario, checker);
  if (expects_job(scenario)) check_times(scenario, checker);
  checker.refuse_unless(checker.given("repair.hours") || scenario.is_shared(), "repair.time_zero",
                        "nothing depends on the time of the week", "add repair.hours");
  const JobSpec& job = scenario.job;
  if (scenario.run.rare.value_or(false) && !job.deadline && !job.min_goodput &&
      !checker.invalid("job") && !scenario.is_shared()) {
    checker.report("run.rare", "the job has no deadline or goodput target to miss",
                   "add job.deadline or job.min_goodput");
  }
}

}  // namespace faultline
