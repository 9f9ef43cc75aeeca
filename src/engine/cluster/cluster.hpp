#pragma once

#include <optional>

#include "engine/cluster/cooling.hpp"
#include "engine/cluster/node_health.hpp"
#include "engine/cluster/reactivated_nodes.hpp"
#include "engine/cluster/repair_pipeline.hpp"
#include "engine/cluster/retirement.hpp"
#include "faultline/fabric/state.hpp"

namespace faultline {

/// Whoever holds the cluster's nodes. This is all that the cluster knows of jobs.
class NodeOwners {
 public:
  virtual void on_node_down(std::uint32_t node, Level level) = 0;
  virtual void on_node_up(std::uint32_t node, double now) = 0;

  /// The network no longer reaches the node. If it `worked`, on_node_down() has just been called.
  virtual void on_node_cut_off(std::uint32_t /*node*/, bool /*worked*/) {}

  /// The cooling or the network has changed, which may change the pace of work.
  virtual void on_conditions_change() = 0;

 protected:
  ~NodeOwners() = default;
};

/// The nodes and their repairs, with the cooling and the network. A faulty unit is first taken out
/// of service, and is sent to repair only once diagnosis has found it.
class Cluster {
 public:
  /// What becomes of a unit that is handed in.
  enum class Disposal { repair, replacement, scrapped };

  Cluster(const ClusterModel& model, NodeOwners& owners, EventLog& log);

  /// All nodes work, and no repair is under way.
  void restart(TrajectoryKey key);

  // These start a trajectory in the steady state: disable() each task's unit, and resume its
  // repair. The nodes' retirement records and the shortages must outlive the trajectory, and their
  // time 0 is our `origin`.
  void disable(const Fault& fault, double now);
  void resume_repair(const RepairTask& task) { pipeline_.take_over(task); }
  void resume_history(Retirement* records, Shortages& shortages, double origin = 0);

  /// Neither the fault's unit nor one around it is out of service.
  bool in_service(const Mode& mode, const Fault& fault) {
    if (mode.of_network) return fabric_->in_service(fault.mode, fault.unit);
    if (mode.impairs && cooling_.failed(fault.mode, fault.first_node)) return false;
    return health_.in_service(fault.first_node, mode.level);
  }

  bool accepts_at_temperature(const Mode& mode, const Candidate& candidate, bool busy) {
    return mode.heat_shares.empty() || cooling_.accepts(mode, candidate, busy);
  }

  /// The nodes that the fault takes out or, if it is of the cooling, heats.
  [[nodiscard]] NodeSet nodes_of(const Fault& fault) const {
    return NodeSet::from(fault.first_node, model_.modes[fault.mode].nodes_taken, model_.nodes);
  }

  void take_out(const Fault& fault, double now);

  /// With `by_lender`, the node is a borrowed one, and needs none of our crews.
  Disposal send_to_repair(const Fault& fault, bool by_lender, double now);

  /// The fault does not count towards the node's retirement.
  void send_to_repair_unrecorded(const Fault& fault, double now) {
    pipeline_.admit(fault, false, now);
  }

  [[nodiscard]] double next_repair() const { return pipeline_.next_time(); }
  void bring_repair_forward(double from, double to) { pipeline_.bring_forward(from, to); }

  /// Ends the next task. Unless the repair is still under way, call put_back() next.
  RepairEnd finish_task(double now);
  void put_back(const Fault& fault, double now);

  [[nodiscard]] const NodeHealth& health() const { return health_; }
  ReactivatedNodes& reactivated() { return reactivated_; }
  double monday() { return pipeline_.hours().monday(); }
  Cooling& cooling() { return cooling_; }
  std::optional<FabricState>& fabric() { return fabric_; }

 private:
  void take_node_out(std::uint32_t node, Level level);
  void put_node_back(std::uint32_t node, Level level, double now);
  void tell_fabric_of(std::uint32_t node, bool was_broken, double now);
  void follow_fabric(FabricState::Nodes nodes, double now);

  template <class Change>
  void change_nodes(const Fault& fault, double now, Change change);

  const ClusterModel& model_;
  NodeOwners& owners_;
  EventLog& log_;
  NodeHealth health_;
  ReactivatedNodes reactivated_;
  RepairPipeline pipeline_;
  Retirement clean_records_;
  Retirement* records_ = &clean_records_;
  double records_origin_ = 0;
  Cooling cooling_;
  std::optional<FabricState> fabric_;
  bool servers_forward_ = false;  // a broken node then also breaks paths of the network
};

}  // namespace faultline
