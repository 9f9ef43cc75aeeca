#pragma once

#include "engine/cluster/repair_task.hpp"
#include "engine/event_heap.hpp"
#include "engine/fleet/innocents.hpp"
#include "engine/fleet/placement.hpp"
#include "engine/fleet/plain_fleet.hpp"
#include "engine/fleet/repair_shop.hpp"
#include "engine/jobs/allocation.hpp"

namespace faultline {

/// A quicker stand-in for Fleet, which gives the same bits, if a repair is one task, all spares are
/// warm, and the job's width and pace do not depend on its nodes.
class BasicFleet final : public Allocation, public PlainFleet {
 public:
  static bool suits(const Model& model);

  BasicFleet(const Model& model, EventLog& log);
  BasicFleet(const BasicFleet&) = delete;
  BasicFleet& operator=(const BasicFleet&) = delete;

  // What the loop asks; see JobFleet.

  void restart(TrajectoryKey key);
  void take_over(const Mode& mode, const RepairTask& task);
  void start_job();

  [[nodiscard]] bool in_service(const Mode& mode, const Fault& fault, double /*now*/) const {
    return health_.in_service(fault.first_node, mode.level);
  }
  [[nodiscard]] bool touches_job(const Mode& mode, const Fault& fault) const {
    if (mode.nodes_taken == 1) return placement_.held(fault.first_node);
    return nodes_of(mode, fault).any_of([&](std::uint32_t node) { return placement_.held(node); });
  }
  ReactivatedNodes& reactivated() { return reactivated_; }

  [[gnu::flatten]] void take_out(const Mode& mode, const Fault& fault, double now);
  [[gnu::flatten]] void send_to_repair(const Fault& fault, double now);

  [[nodiscard]] double next_repair() const { return shop_.next_time(); }
  [[nodiscard]] bool must_finish_repair(double now) const { return next_repair() <= now; }
  [[gnu::flatten]] RepairEnd finish_repair(double now);

  [[nodiscard]] double next_top_up(double now, double /*planned*/) const {
    return nodes_changed_ ? now : never;
  }

  const std::vector<Fault>& innocents(const Fault& fault, Blame blame) {
    return innocents_.of(fault, blame);
  }

  [[nodiscard]] std::uint32_t peak_nodes_out() const { return peak_nodes_out_; }
  void report(const Outcome& outcome);

  // What the job asks.

  [[gnu::flatten]] bool top_up(double now) override;
  bool holds(const Fault& fault) override { return touches_job(modes_[fault.mode], fault); }
  std::vector<std::uint32_t>& released() override { return placement_.released(); }
  [[nodiscard]] bool is_whole() const override { return placement_.job_is_whole(); }
  [[nodiscard]] std::uint32_t usable_nodes() const override { return placement_.usable_nodes(); }

 private:
  [[nodiscard]] NodeSet nodes_of(const Mode& mode, const Fault& fault) const {
    return NodeSet::from(fault.first_node, mode.nodes_taken, nodes_);
  }

  template <class Visit>
  void for_each_node(const Mode& mode, const Fault& fault, Visit visit);

  void release_unit(const Mode& mode, const Fault& fault);

  /// Adds up the stranded node-hours. It must come before any change to the nodes.
  void add_up_until(double now);

  const Mode* modes_;
  std::uint32_t nodes_;
  bool strands_nodes_;
  EventLog& log_;
  NodeHealth health_;
  ReactivatedNodes reactivated_;
  Placement placement_;
  Innocents innocents_;
  RepairShop<EventHeap<Repair>> shop_;
  std::vector<std::uint32_t> taken_;
  std::uint32_t peak_nodes_out_ = 0;
  double added_up_until_ = 0;
  bool nodes_changed_ = false;  // since the last top-up
};

}  // namespace faultline
