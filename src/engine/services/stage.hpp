#pragma once

#include <vector>

#include "engine/services/backlog.hpp"
#include "engine/services/replica_condition.hpp"
#include "engine/services/slot_fill.hpp"
#include "engine/services/steady_queue.hpp"

namespace faultline {

/// Follows the requests through one stage of a service. It knows its replicas only as counts.
class ServiceStage {
 public:
  struct Share {
    std::uint32_t cause;
    double share;
  };

  /// What becomes of the requests that reach the stage, from now on.
  struct Passage {
    double capacity = 0;
    double failed = 0;  // a rate, as the capacity is
    Backlog::Flow flow;
    double missed = 0;  // this and the rest are shares of the requests
    double answered_share = 0;
    double behind_backlog = 0;
    double corrupt = 0;
  };

  ServiceStage(const StageModel& model, double patience)
      : model_(model), queue_(model), fill_(model, queue_.most_in_use()), backlog_(patience) {}

  void restart();
  void change(const ReplicaCondition& from, const ReplicaCondition& to);

  /// `demand` is the service's, of which `inflow` has got this far. That is more than the demand if
  /// an earlier stage is `draining` its backlog, whose causes then pass to any that builds up here.
  const Passage& plan(double now, double inflow, double demand, const ServiceStage* draining);

  /// The causes of the last plan's misses. Their shares add up to its `missed`.
  [[nodiscard]] const std::vector<Share>& causes() const { return causes_; }

  /// By the last plan: the answers that a replica is streaming, and how long each takes. There are
  /// none without `token_time`, as any other request in progress can be sent again.
  struct Streams {
    double answers = 0;
    double hours = 0;
  };
  [[nodiscard]] Streams streams_in_progress(double slowdown) const;

  [[nodiscard]] const Passage& passage() const { return passage_; }
  [[nodiscard]] Backlog& backlog() { return backlog_; }
  [[nodiscard]] std::uint32_t replicas_up() const { return answering_; }
  [[nodiscard]] std::uint32_t replicas_wanted() const { return wanted_; }

 private:
  struct Count {
    ReplicaCondition condition;
    std::uint32_t replicas;
  };

  void add_up_counts();
  bool is_filling(double now, double offered, bool replicas_changed);
  double late_share(double demand, double reached);
  void blame_lateness(double late, double demand);

  const StageModel& model_;
  SteadyQueue queue_;
  SlotFill fill_;
  Backlog backlog_;
  std::vector<Count> counts_;  // there are few, as most replicas are healthy

  // Sums over `counts_`.
  bool sums_are_stale_ = true;
  std::uint32_t wanted_ = 0;
  std::uint32_t answering_ = 0;
  std::uint32_t undetected_ = 0;
  double speed_ = 0;

  Passage passage_;
  std::vector<Share> causes_;
  std::vector<Share> causes_of_lateness_;  // they add up to 1, and outlast an overload's backlog
};

}  // namespace faultline
