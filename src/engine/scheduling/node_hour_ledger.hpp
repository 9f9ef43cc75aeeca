#pragma once

#include <array>
#include <vector>

#include "engine/jobs/job.hpp"
#include "engine/scheduling/node_pool.hpp"
#include "faultline/engine/shared_outcome.hpp"

namespace faultline {

/// Where the node-hours of a shared cluster have gone since the trajectory began. Those of the
/// measured time are the difference of two readings.
class NodeHourLedger {
 public:
  struct Reading {
    std::array<double, node_account_count> accounts{};
    std::vector<double> held_by_kind;
    double second_order = 0;
    double fault_restarts = 0;
    double stranded = 0;

    double& operator[](NodeAccount account) { return accounts[static_cast<std::size_t>(account)]; }
  };

  /// What is kept of a job that has had more than an undisturbed run.
  struct Entry {
    double settled_at = 0;
    double computing_hours = 0;
    double computing_node_hours = 0;
    double evicted_hours = 0;        // of computing that evictions rolled back
    bool was_evicted = false;        // its next restart comes of no fault of its own
    bool is_second_order = false;    // its next restart comes of another job's fault
    std::array<double, 5> booked{};  // by reconcile(), in the first five accounts
  };

  NodeHourLedger(const Model& model, NodePool& pool);

  void restart();

  /// Time passes, with the pool as it is.
  void pass(double hours) {
    idle_gpu_hours_ += hours * (pool_.free_nodes() * gpus_per_node_ + pool_.idle_shared_gpus());
    totals_[NodeAccount::repair] += hours * pool_.nodes_in_repair();
    if (locality_ != no_locality) totals_.stranded += hours * pool_.domains(locality_).stranded();
  }

  /// The time that a job of the kind takes if nothing disturbs it.
  double undisturbed_time(std::uint32_t kind, double work) {
    Kind& of = kinds_[kind];
    of.progress.set_work(work);
    return of.progress.time_to_finish(of.pace);
  }

  void add_undisturbed(std::uint32_t kind, double work, double hours) {
    Kind& of = kinds_[kind];
    of.work += work;
    of.stalls += hours - work * of.pace;
  }

  /// Books the time since the last call, in which the job's phase and nodes have stayed the same.
  void settle(Entry& entry, const Job& job, std::uint32_t kind, std::uint32_t held_gpus,
              double now);

  /// After settle(): shares the job's computing out among the accounts, as its progress now stands.
  void reconcile(Entry& entry, Job& job, std::uint32_t kind, double now);

  void add_eviction(Entry& entry, std::uint32_t kind, double lost, bool is_second_order);

  /// The caller has reconciled all running jobs that have an Entry, and adds the others.
  [[nodiscard]] Reading read() const;
  void add_run_so_far(Reading& reading, std::uint32_t kind, double work, double hours) const;

  [[nodiscard]] double held_by(std::uint32_t kind) const { return totals_.held_by_kind[kind]; }

 private:
  struct Kind {
    TieredProgress progress;  // always at its start
    double nodes;
    double pace;
    bool can_slow;
    bool is_replica;  // its service books its node-hours

    // Sums over its undisturbed jobs that have ended.
    double work = 0;
    double stalls = 0;
  };

  void add_runs(Reading& reading, std::uint32_t kind, double work, double stalls) const;

  const NodePool& pool_;
  double gpus_per_node_;
  std::uint32_t locality_ = no_locality;  // with the largest segments, which strands the most
  std::vector<Kind> kinds_;
  Reading totals_;
  double idle_gpu_hours_ = 0;
};

}  // namespace faultline
