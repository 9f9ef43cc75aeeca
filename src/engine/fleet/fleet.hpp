#pragma once

#include "engine/cluster/cluster.hpp"
#include "engine/fleet/innocents.hpp"
#include "engine/fleet/network_blame.hpp"
#include "engine/fleet/placement.hpp"
#include "engine/fleet/replica_layout.hpp"
#include "engine/fleet/segments.hpp"
#include "engine/fleet/spare_pools.hpp"
#include "engine/fleet/throttling.hpp"
#include "engine/jobs/allocation.hpp"
#include "engine/start/work_in_progress.hpp"

namespace faultline {

/// A Cluster that serves one job. It is that job's Allocation, and all other nodes are its spares.
class Fleet final : public Allocation, NodeOwners {
 public:
  Fleet(const Model& model, EventLog& log);
  Fleet(const Fleet&) = delete;
  Fleet& operator=(const Fleet&) = delete;

  // What the loop asks; see JobFleet.

  void restart(TrajectoryKey key);
  void take_over(const Mode& mode, const RepairTask& task);
  void take_over_history(const WorkInProgress& work) {
    cluster_.resume_history(work.records, *work.shortages);
  }
  void start_job();

  bool in_service(const Mode& mode, const Fault& fault, double /*now*/) {
    return cluster_.in_service(mode, fault);
  }
  bool accepts_at_temperature(const Mode& mode, const Candidate& candidate, bool busy) {
    return cluster_.accepts_at_temperature(mode, candidate, busy);
  }
  bool touches_job(const Mode& /*mode*/, const Fault& fault) {
    return any_node(fault, [&](std::uint32_t node) { return placement_.in_use(node); });
  }
  ReactivatedNodes& reactivated() { return cluster_.reactivated(); }

  [[gnu::flatten]] void take_out(const Mode& mode, const Fault& fault, double now);
  [[gnu::flatten]] void send_to_repair(const Fault& fault, double now);

  [[nodiscard]] double next_repair() const { return cluster_.next_repair(); }
  void bring_repair_forward(double from, double to) { cluster_.bring_repair_forward(from, to); }
  [[nodiscard]] bool must_finish_repair(double now) const { return next_repair() <= now; }
  [[gnu::flatten]] RepairEnd finish_repair(double now);

  [[nodiscard]] double next_top_up(double now, double /*planned*/) const {
    if (nodes_changed_) return now;
    return ready_at() > now ? ready_at() : never;
  }

  [[nodiscard]] bool depleted() const {
    const ElasticPlan& elastic = model_.job.elastic;
    return !model_.outlives_job &&
           placement_.viable_nodes() < elastic.min_replicas * elastic.replica_nodes;
  }

  const std::vector<Fault>& innocents(const Fault& fault, Blame blame) {
    return innocents_.of(fault, blame);
  }

  [[nodiscard]] std::uint32_t nodes_out() const { return cluster_.health().nodes_out(); }
  [[nodiscard]] std::uint32_t peak_nodes_out() const { return peak_nodes_out_; }
  void report(const Outcome& outcome);

  // What the job asks.

  [[gnu::flatten]] bool top_up(double now) override;
  bool holds(const Fault& fault) override {
    return any_node(fault, [&](std::uint32_t node) { return placement_.held(node); });
  }
  std::vector<std::uint32_t>& released() override { return placement_.released(); }
  [[nodiscard]] bool has_news() const override {
    return conditions_changed_ || (nodes_changed_ && !is_whole());
  }
  AllocationPace pace() override;
  void reconnect() override;
  bool was_cut_off() override { return std::exchange(job_was_cut_, false); }
  [[nodiscard]] bool is_whole() const override {
    return segments_.in_use() ? segments_.all_whole() : placement_.job_is_whole();
  }
  [[nodiscard]] std::uint32_t usable_nodes() const override { return placement_.usable_nodes(); }
  [[nodiscard]] std::uint32_t ready_nodes(double now) const override;
  [[nodiscard]] double ready_at() const override { return pools_.ready_at(); }
  void confine(std::uint32_t nodes) override { placement_.confine(nodes); }
  void lift_confinement() override { placement_.lift_confinement(); }
  std::optional<std::uint32_t> draw_blame(const ModeShares& shares, std::uint64_t others) override {
    return shares.pick(blame_, others);
  }
  std::optional<std::uint32_t> draw_blame_for_nodes_out() override {
    return nodes_out_by_mode_.pick(blame_);
  }
  void list_replicas_in(const Fault& fault, std::vector<std::uint32_t>& replicas) override;
  void update_replicas(std::vector<std::uint32_t>& stopped) override;
  bool replica_is_whole(std::uint32_t replica) override { return layout_.is_whole(replica); }

 private:
  void on_node_down(std::uint32_t node, Level level) override;
  void on_node_up(std::uint32_t node, double now) override;
  void on_node_cut_off(std::uint32_t node, bool worked) override;
  void on_conditions_change() override { conditions_changed_ = true; }

  template <class Test>
  bool any_node(const Fault& fault, Test test) {
    if (model_.cluster.modes[fault.mode].of_network) return true;
    return cluster_.nodes_of(fault).any_of(test);
  }

  void note_taken();
  void release_unit(const Mode& mode, const Fault& fault);
  void release(std::uint32_t node);
  void note_move(std::uint32_t node, bool joined);

  /// `step` is 1 as the fault's unit goes out, and -1 as it returns.
  void note_blame(const Mode& mode, const Fault& fault, int step);

  /// Adds up the stranded and borrowed node-hours. It must come before any change to the nodes.
  void add_up_until(double now);

  const Model& model_;
  EventLog& log_;
  Cluster cluster_;
  Placement placement_;
  SparePools pools_;
  Throttling throttling_;
  std::vector<Move> moves_;
  Segments segments_;
  ReplicaLayout layout_;
  Innocents innocents_;

  // These attribute slowdown to failure modes.
  Stream blame_;
  ModeShares nodes_out_by_mode_;
  NetworkBlame network_blame_;
  double network_pace_ = 1;  // when it was last read

  std::vector<std::uint32_t> taken_;
  mutable std::vector<std::uint32_t> unready_groups_;  // scratch
  std::uint32_t peak_nodes_out_ = 0;
  double added_up_until_ = 0;
  std::uint32_t fresh_returns_ = 0;  // nodes back from repair while the job has lacked some
  bool lender_is_known_ = false;     // the node that goes down needs no draw for whose it is
  bool conditions_changed_ = false;  // since the pace was read
  bool job_was_cut_ = false;
  bool starved_ = false;        // the last top-up found too few spares
  bool nodes_changed_ = false;  // since the last top-up
};

}  // namespace faultline
