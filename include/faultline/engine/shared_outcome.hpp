#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "faultline/core/pooled_values.hpp"
#include "faultline/engine/service_outcome.hpp"

namespace faultline {

/// Where node-hours go. Those before `idle` are held by jobs and services.
enum class NodeAccount {
  productive,
  slowdown,
  checkpoint,
  lost,       // work that faults rolled back
  preempted,  // work that pre-emption or a time limit rolled back
  detect,
  diagnose,
  wait,  // a job holds its nodes, and waits for a replacement
  restart,
  serving,  // all that replicas hold, whatever they do
  idle,
  repair,
};
inline constexpr std::size_t node_account_count = 12;

/// Sums over the measured jobs of some set. A job that was still there when the trajectory was cut
/// off counts as submitted and late, with the times and the work that it had by then.
struct JobTotals {
  std::uint64_t submitted = 0;
  std::uint64_t completed = 0;
  std::uint64_t with_deadline = 0;
  std::uint64_t met_deadline = 0;  // and were not corrupt
  std::uint64_t interruptions = 0;
  std::uint64_t preemptions = 0;
  std::uint64_t preempted_jobs = 0;  // that were pre-empted at least once
  double gpu_work = 0;               // GPUs times work
  double gpu_turnaround = 0;         // GPUs times turnaround
  PooledValues queue_time;
  PooledValues turnaround;
};

struct JobSetOutcome {
  JobTotals all;
  std::vector<JobTotals> by_size;  // by size class, up to the largest that the set has
  double node_hours = 0;           // that it held in the measured time
};

/// What happened to the jobs and nodes of a shared cluster in one trajectory.
struct SharedOutcome {
  std::vector<JobSetOutcome> groups;  // in the order of SharedModel's
  std::vector<JobSetOutcome> teams;
  JobSetOutcome all_groups;  // without `[job]`

  // The rest is of the measured time, from 0 to `hours`.
  double hours = 0;
  std::vector<ServiceOutcome> services;

  /// They add up to `hours` times the nodes. Work counts as productive when it is done, and moves
  /// to another account when it is rolled back. So if work from before time 0 is rolled back, an
  /// account can be below 0 in one trajectory.
  std::array<double, node_account_count> node_hours{};

  /// The part of the accounts `preempted` and `restart` that was caused by jobs which were getting
  /// nodes again after a fault: second-order pre-emption.
  double second_order_node_hours = 0;

  /// The part of the account `restart` that followed the jobs' own faults.
  double fault_restart_node_hours = 0;

  /// The idle node-hours in racks or pods that had too few free nodes for a job with locality.
  double stranded_node_hours = 0;

  std::vector<std::uint64_t> failures;       // by mode
  std::vector<std::uint64_t> interruptions;  // of all jobs, by mode
  std::uint32_t peak_nodes_out = 0;

  /// How much the work in the queue grew, in node-hours. It is about 0 if the load can be carried.
  double backlog_growth = 0;

  /// The measured jobs that had not ended when the trajectory was cut off.
  std::uint64_t unfinished = 0;

  /// The node-hours that `[job]` held, from time 0 to its end.
  double main_job_node_hours = 0;

  [[nodiscard]] double operator[](NodeAccount account) const {
    return node_hours[static_cast<std::size_t>(account)];
  }
};

}  // namespace faultline
