// The scheduler of a cluster that many jobs share, and what cannot be used together with it.

#include <fmt/format.h>

#include "scenario/job_tables.hpp"

namespace faultline {
namespace {

Keys scheduler_keys(SchedulerSpec& spec) {
  return {
      key("policy", spec.policy,
          types::Word<SchedulingPolicy>{{"backfill", "fifo", "conservative"}},
          "Which jobs may start ahead of their turn: those that do not delay the first in the "
          "queue "
          "(EASY), none, or those that delay no job ahead of them, as in Slurm."),
      key("depth", spec.depth, types::Whole{1, 100'000},
          "How many jobs of the queue get a reservation. Counts only under the policy "
          "conservative."),
      key("preempt", spec.preempt, types::Flag{},
          "Lets the first job in the queue take nodes from jobs of lower priority, or of a team "
          "that "
          "is beyond its quota."),
      key("preempt_after", spec.preempt_after, any_time,
          "A run is safe from pre-emption until it is this old. Counts only with `preempt`."),
      key("grace", spec.grace, any_time,
          "Notice to a victim, which saves its work if a checkpoint fits in it. Counts only with "
          "`preempt`."),
      key("on_fault", spec.on_fault, fault_responses(),
          "Whether a job that a fault stops gives back its nodes and queues, or keeps them and "
          "takes "
          "the next free node."),
      key("reserve", spec.reserve, types::Whole{0, limits::nodes},
          "Free nodes that are kept for replacements."),
      key("requeue_hold", spec.requeue_hold, any_time,
          "Time until a requeued job may start again. Slurm's default is 2 min."),
      key("requeue_keeps_place", spec.requeue_keeps_place, types::Flag{},
          "Whether a requeued job keeps its place in the queue. In Slurm it does not by default."),
  };
}

void declare_scheduler(Scenario& scenario, Tables& tables) {
  tables.add_optional({"scheduler"}, scenario.scheduler, scheduler_keys);
}

void check_reserve(const Scenario& scenario, Checker& checker) {
  if (!scenario.scheduler || checker.invalid("cluster") || checker.invalid("scheduler")) return;
  const std::int64_t nodes = scenario.cluster.nodes;
  const std::int64_t reserve = scenario.scheduler->reserve;
  if (reserve >= nodes) {
    checker.report("scheduler.reserve",
                   fmt::format("{} leaves none of the cluster's {} nodes for jobs", reserve, nodes),
                   "lower it");
  } else if (scenario.job.nodes > nodes - reserve && scenario.job.nodes <= nodes) {
    checker.report(
        "job.nodes",
        fmt::format("the job needs {} nodes, but the cluster has {} beside the reserve of {}",
                    scenario.job.nodes, nodes - reserve, reserve),
        "lower it or scheduler.reserve, or raise cluster.nodes");
  }
}

void check_scheduler(const Scenario& scenario, Checker& checker) {
  if (!scenario.is_shared()) {
    if (checker.invalid("jobs") || checker.invalid("services")) return;
    for (const char* key : {"job.priority", "job.team", "teams"}) {
      checker.refuse(key, "has no effect without other jobs", "remove it, or add [jobs.NAME]");
    }
    checker.refuse("jobs", "names no job", "put a job's keys under a line [jobs.NAME]");
    checker.refuse("services", "names no service", "put its keys under a line [services.NAME]");
    return;
  }
  check_reserve(scenario, checker);
  if (scenario.is_contract_alone()) return;  // the contract's own check says what needs a job
  checker.refuse("network", "the fabric is not modelled together with a scheduler",
                 "remove [network], and the failure modes of its links, NICs and switches");
  checker.refuse("spares", "pools of spares are not modelled together with a scheduler",
                 "remove [spares], and keep nodes free with scheduler.reserve");
  checker.refuse_unless(
      !scenario.run.rare.value_or(false), "run.rare",
      "importance sampling does not work on a shared cluster, which has jobs or services",
      "leave out run.rare and --rare, and raise run.trajectories");
}

}  // namespace

types::Word<OnFault> fault_responses() { return {{"requeue", "replace"}}; }

void refuse_tables_without_job(Scenario& scenario, Problems& problems) {
  if (expects_job(scenario)) return;
  const auto refuse = [&](const std::string& table, auto& spec, const std::string& remedy) {
    if (spec)
      problems.push_back(scenario.problem(table, "belongs to [job], and there is none", remedy));
    spec.reset();
  };
  const auto move_it = [](const char* table) {
    return fmt::format("move it to [jobs.NAME.{}], or add a table [job]", table);
  };
  refuse("locality", scenario.locality, move_it("locality"));
  refuse("elastic", scenario.elastic, move_it("elastic"));
  refuse("workload", scenario.workload, move_it("workload"));
  refuse("today", scenario.today, "remove it, or add a table [job]");
}

Mechanism scheduler_mechanism() { return {.tables = declare_scheduler, .check = check_scheduler}; }

}  // namespace faultline
