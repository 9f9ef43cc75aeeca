#include "engine/cluster/cluster.hpp"

#include "faultline/fabric/plan.hpp"

namespace faultline {

Cluster::Cluster(const ClusterModel& model, NodeOwners& owners, EventLog& log)
    : model_(model),
      owners_(owners),
      log_(log),
      health_(model.nodes),
      pipeline_(model, log),
      clean_records_(model.retirement, model.nodes),
      cooling_(model) {
  if (!model.fabric) return;
  fabric_.emplace(model.fabric,
                  model.solve_fabric_in_full ? FabricSolver::full : FabricSolver::incremental);
  servers_forward_ = model.fabric->servers_forward();
}

void Cluster::restart(TrajectoryKey key) {
  health_.restart();
  reactivated_.restart();
  pipeline_.restart(key);
  clean_records_.restart();
  cooling_.restart();
  if (fabric_) fabric_->restart(key);
}

void Cluster::resume_history(Retirement* records, Shortages& shortages, double origin) {
  records_origin_ = origin;
  if (records != nullptr) records_ = records;
  pipeline_.shortages().follow(shortages, origin);
}

template <class Change>
void Cluster::change_nodes(const Fault& fault, double now, Change change) {
  const NodeSet nodes = nodes_of(fault);
  for (std::uint32_t node = nodes.first; node < nodes.end; ++node) {
    const bool was_broken = servers_forward_ && health_.is_broken(node);
    change(node);
    if (servers_forward_) tell_fabric_of(node, was_broken, now);
  }
}

void Cluster::take_out(const Fault& fault, double now) {
  const Mode& mode = model_.modes[fault.mode];
  if (!mode.impairs) pipeline_.expect(mode, fault, now);
  disable(fault, now);
}

void Cluster::disable(const Fault& fault, double now) {
  const Mode& mode = model_.modes[fault.mode];
  if (!mode.impairs) {
    return change_nodes(fault, now, [&](std::uint32_t node) { take_node_out(node, mode.level); });
  }
  owners_.on_conditions_change();
  if (mode.of_network) return follow_fabric(fabric_->fail(fault.mode, fault.unit), now);
  cooling_.failed(fault.mode, fault.first_node) = true;
}

Cluster::Disposal Cluster::send_to_repair(const Fault& fault, bool by_lender, double now) {
  if (!model_.modes[fault.mode].on_record ||
      !records_->must_retire_after_fault(fault.first_node, now - records_origin_)) {
    pipeline_.admit(fault, by_lender, now);
    return Disposal::repair;
  }
  log_.note(now, EventKind::retired, fault.first_node);
  ++log_.totals.retired;
  if (!model_.retirement->replace) return Disposal::scrapped;
  pipeline_.order_replacement(fault, now);
  return Disposal::replacement;
}

RepairEnd Cluster::finish_task(double now) {
  const RepairEnd end = pipeline_.finish();
  if (end.state == RepairEnd::uncured) log_.note(now, EventKind::uncured, end.fault.first_node);
  return end;
}

void Cluster::put_back(const Fault& fault, double now) {
  const Mode& mode = model_.modes[fault.mode];
  if (!mode.impairs) {
    return change_nodes(fault, now,
                        [&](std::uint32_t node) { put_node_back(node, mode.level, now); });
  }
  owners_.on_conditions_change();
  if (mode.of_network) return follow_fabric(fabric_->mend(fault.mode, fault.unit), now);
  cooling_.failed(fault.mode, fault.first_node) = false;
}

void Cluster::take_node_out(std::uint32_t node, Level level) {
  if (health_.take_out(node, level)) owners_.on_node_down(node, level);
}

void Cluster::put_node_back(std::uint32_t node, Level level, double now) {
  if (!health_.is_out_for(node, level)) return;
  reactivated_.note(node);
  if (health_.put_back(node, level)) owners_.on_node_up(node, now);
}

void Cluster::tell_fabric_of(std::uint32_t node, bool was_broken, double now) {
  const bool broken = health_.is_broken(node);
  if (broken == was_broken) return;
  owners_.on_conditions_change();
  follow_fabric(broken ? fabric_->server_down(node) : fabric_->server_up(node), now);
}

/// `nodes` have lost or regained their connection. A node that is cut off is out of service.
void Cluster::follow_fabric(FabricState::Nodes nodes, double now) {
  for (const std::uint32_t node : nodes) {
    if (!fabric_->cut_off(node)) {
      put_node_back(node, Level::network, now);
      continue;
    }
    log_.note(now, EventKind::cut_off, node);
    const bool worked = health_.works(node);
    take_node_out(node, Level::network);
    owners_.on_node_cut_off(node, worked);
  }
}

}  // namespace faultline
