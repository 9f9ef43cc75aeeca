// The keys of [jobs.NAME]: a stream of jobs, like jobs, or a trace. ../job_checks.cpp checks them.

#include "scenario/core_tables.hpp"
#include "scenario/dates.hpp"
#include "scenario/job_tables.hpp"
#include "scenario/traces/load_traces.hpp"

namespace faultline {
namespace {

Keys arrival_keys(JobGroupSpec& group) {
  return {
      key("every", group.every, positive_time,
          "Makes the jobs a stream: the mean time between two of its Poisson arrivals."),
      key("daily", group.daily, daily_rates,
          "For a stream: relative rates in equal parts of a day, from 00:00. `every` stays the "
          "mean."),
      key("weekly", group.weekly, weekly_rates,
          "For a stream: relative rates in equal parts of a week, from Monday 00:00. They multiply "
          "`daily`."),
      key("submit", group.submit, any_time,
          "Without `every` or `trace`: when the job is submitted. By default at time 0."),
      key("count", group.count, types::Whole{1, 1'000'000},
          "Without `every` or `trace`: how many such jobs are submitted. By default 1."),
  };
}

Keys trace_keys(JobGroupSpec& group) {
  return {
      key("trace", group.trace, types::Text{},
          "Replays the jobs of this file: Standard Workload Format, sacct output or CSV. The path "
          "is relative to this file."),
      key("processors_per_node", group.processors_per_node, types::Whole{1, 1'000'000},
          "For a trace that counts processors: how many make a node. By default 1."),
      key("fold", group.fold, types::Flag{},
          "Starts each trajectory at a random time of the trace, which then wraps round. By "
          "default false."),
      key("load", group.load, types::Number{1e-3, 1e3},
          "For a trace: divides the times between submissions. By default 1."),
  };
}

Keys demand_keys(JobGroupSpec& group) {
  return {
      key("nodes", group.nodes, types::Sizes{node_count},
          "Nodes of each job. A workload supplies this."),
      key("gpus", group.gpus, types::Sizes{{1, limits::gpus}},
          "Replaces `nodes`. Jobs smaller than a node share nodes, and larger ones take whole "
          "nodes."),
      key("work", group.work, random_time,
          "Run time with no failure and no checkpoint. A workload's tokens supply this."),
      key("limit", group.limit, positive_time,
          "Time limit of one run, after which the job is requeued. For a trace it is only what the "
          "scheduler is told of jobs that have no limit."),
      time_or_date_key(
          "deadline", group.deadline, group.deadline_date,
          "Time from its submission within which a job should end. A date needs job.start."),
      key("team", group.team, types::Text{},
          "The team that the jobs count for. It replaces the teams of a trace."),
      key("priority", group.priority, job_priority, "Jobs of higher priority go first."),
      key("on_fault", group.on_fault, fault_responses(), "Overrides scheduler.on_fault."),
      inner_table("checkpoint", "Overrides [checkpoint] and its tiers, key by key."),
      inner_table("recovery", "Overrides [recovery], key by key."),
      inner_table("locality", "As [locality], which itself holds only for [job]."),
      inner_table("elastic", "As [elastic], which itself holds only for [job]."),
      inner_table("workload", "As [workload], which itself holds only for [job]."),
  };
}

void declare_jobs(Scenario& scenario, Tables& tables) {
  for (JobGroupSpec& group : scenario.jobs) {
    const TablePath path{"jobs", group.name};
    tables.add(path, joined({arrival_keys(group), trace_keys(group),
                             trace_option_keys(group.trace_options), demand_keys(group)}));
    tables.add_optional(path / "checkpoint", group.checkpoint, checkpoint_keys);
    if (group.checkpoint) add_tier_tables(path / "checkpoint", *group.checkpoint, tables);
    tables.add_optional(path / "recovery", group.recovery,
                        [](RecoverySpec& spec) { return outage_keys(spec, ""); });
    tables.add_optional(path / "locality", group.locality, locality_keys);
    tables.add_optional(path / "elastic", group.elastic, elastic_keys);
    add_workload_tables(path / "workload", group.workload, tables);
  }
}

}  // namespace

Mechanism jobs_mechanism() { return {.tables = declare_jobs, .check = check_jobs}; }

}  // namespace faultline
