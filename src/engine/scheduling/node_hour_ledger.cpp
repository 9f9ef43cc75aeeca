#include "engine/scheduling/node_hour_ledger.hpp"

namespace faultline {

NodeHourLedger::NodeHourLedger(const Model& model, NodePool& pool)
    : pool_(pool), gpus_per_node_(model.cluster.gpus_per_node) {
  std::uint32_t largest_segment = 0;
  for (const JobKind& kind : model.shared->kinds) {
    const JobModel& job = kind.model;
    kinds_.push_back({.progress = TieredProgress(job),
                      .nodes = kind.gpus / gpus_per_node_,
                      .pace = job.steady_pace,
                      .can_slow = job.steady_pace > 1 || job.pace_varies || model.cluster.heat,
                      .is_replica = kind.is_replica});
    kinds_.back().progress.restart();
    if (job.domains.local && job.domains.job_nodes > largest_segment) {
      largest_segment = job.domains.job_nodes;
      locality_ = pool.locality_for(job.domains.size, largest_segment);
    }
  }
}

void NodeHourLedger::restart() {
  totals_ = {.held_by_kind = std::vector<double>(kinds_.size())};
  idle_gpu_hours_ = 0;
  for (Kind& kind : kinds_) kind.work = kind.stalls = 0;
}

void NodeHourLedger::settle(Entry& entry, const Job& job, std::uint32_t kind,
                            std::uint32_t held_gpus, double now) {
  if (kinds_[kind].is_replica) return;
  const double from = std::exchange(entry.settled_at, now);
  const double nodes = held_gpus / gpus_per_node_;
  const double node_hours = nodes * (now - from);
  totals_.held_by_kind[kind] += node_hours;
  if (job.phase() == Phase::computing) {
    entry.computing_hours += now - from;
    entry.computing_node_hours += node_hours;
    entry.was_evicted = entry.is_second_order = false;
  } else if (job.phase() == Phase::diagnosing) {
    const double detected = std::clamp(job.detected_at(), from, now);
    totals_[NodeAccount::detect] += nodes * (detected - from);
    totals_[NodeAccount::diagnose] += nodes * (now - detected);
  } else if (job.phase() == Phase::restarting) {
    totals_[NodeAccount::restart] += node_hours;
    if (entry.is_second_order) totals_.second_order += node_hours;
    if (!entry.was_evicted) totals_.fault_restarts += node_hours;
  } else {
    totals_[NodeAccount::wait] += node_hours;
  }
}

/// An elastic job holds fewer nodes at some times, so its hours count at the mean of its nodes.
void NodeHourLedger::reconcile(Entry& entry, Job& job, std::uint32_t kind, double now) {
  if (entry.computing_hours == 0) return;
  const Ledger progress = job.progress_at(now);
  double productive = kinds_[kind].nodes * progress[Account::productive];
  double nodes = entry.computing_node_hours / entry.computing_hours;

  // If the job was at its narrowest in these hours, the mean would book more than it held.
  const double other_hours =
      progress[Account::checkpoint] + progress[Account::lost] + entry.evicted_hours;
  const double rest = std::max(0.0, entry.computing_node_hours - productive);
  if (nodes * other_hours > rest) nodes = rest / other_hours;
  const double checkpoint = nodes * progress[Account::checkpoint];
  const double lost = nodes * progress[Account::lost];
  const double preempted = nodes * entry.evicted_hours;
  double slowdown = entry.computing_node_hours - productive - checkpoint - lost - preempted;
  if (!kinds_[kind].can_slow) productive += std::exchange(slowdown, 0);  // it is only rounding
  const std::array due{productive, slowdown, checkpoint, lost, preempted};
  for (std::size_t account = 0; account < due.size(); ++account) {
    totals_.accounts[account] += due[account] - std::exchange(entry.booked[account], due[account]);
  }
}

void NodeHourLedger::add_eviction(Entry& entry, std::uint32_t kind, double lost,
                                  bool is_second_order) {
  entry.evicted_hours += lost;
  entry.was_evicted = true;
  entry.is_second_order = is_second_order;
  if (is_second_order) totals_.second_order += kinds_[kind].nodes * lost;
}

void NodeHourLedger::add_runs(Reading& reading, std::uint32_t kind, double work,
                              double stalls) const {
  const Kind& of = kinds_[kind];
  reading[NodeAccount::productive] += of.nodes * work;
  reading[NodeAccount::slowdown] += of.nodes * work * (of.pace - 1);
  reading[NodeAccount::checkpoint] += of.nodes * stalls;
  reading.held_by_kind[kind] += of.nodes * (work * of.pace + stalls);
}

NodeHourLedger::Reading NodeHourLedger::read() const {
  Reading reading = totals_;
  reading[NodeAccount::idle] = idle_gpu_hours_ / gpus_per_node_;
  for (std::uint32_t kind = 0; kind < kinds_.size(); ++kind) {
    add_runs(reading, kind, kinds_[kind].work, kinds_[kind].stalls);
  }
  return reading;
}

void NodeHourLedger::add_run_so_far(Reading& reading, std::uint32_t kind, double work,
                                    double hours) const {
  if (kinds_[kind].is_replica) return;
  TieredProgress progress = kinds_[kind].progress;
  progress.set_work(work);
  progress.advance(hours, kinds_[kind].pace);
  add_runs(reading, kind, progress.now().work, progress.now().stalled);
}

}  // namespace faultline
