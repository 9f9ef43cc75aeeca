// Faults that leave their nodes in service: of the cooling, and of the network.

#include "engine/fleet/managed_fleet.hpp"

namespace faultline {

FleetPace ManagedFleet::pace() {
  conditions_changed_ = false;
  FleetPace pace;
  pace.cooling =
      cooling_.slowdown([&](const Fault& fault) { return holds(model_.modes[fault.mode], fault); });
  pace.product = pace.cooling.factor;
  if (!fabric_) return pace;
  const double network =
      model_.work_includes_fabric ? fabric_->pace_over_healthy() : fabric_->pace();
  network_blame_.weigh(network - std::exchange(network_pace_, network));
  const std::optional<std::uint32_t> mode = blame(network_blame_.shares());
  pace.sound_network = mode ? std::min(network, model_.healthy_fabric_pace) : network;
  pace.network_faults = {network / pace.sound_network, mode};
  pace.product *= network;
  return pace;
}

void ManagedFleet::reconnect_job() {
  if (fabric_) fabric_->restart_job();
}

bool ManagedFleet::is_impaired(const Mode& mode, const Fault& fault) {
  return mode.of_network ? !fabric_->in_service(fault.mode, fault.unit) : cooling_.has(fault);
}

void ManagedFleet::impair(const Mode& mode, const Fault& fault) {
  conditions_changed_ = true;
  if (mode.of_network) return follow_fabric(fabric_->fail(fault.mode, fault.unit));
  cooling_.fail(fault);
}

void ManagedFleet::relieve(const Mode& mode, const Fault& fault) {
  conditions_changed_ = true;
  if (mode.of_network) return follow_fabric(fabric_->mend(fault.mode, fault.unit));
  cooling_.mend(fault);
}

void ManagedFleet::tell_fabric_of(std::uint32_t node, bool was_broken) {
  const bool broken = placement_.broken(node);
  if (broken == was_broken) return;
  conditions_changed_ = true;
  follow_fabric(broken ? fabric_->server_down(node) : fabric_->server_up(node));
}

/// A node that is cut off is out of service, and leaves the job at once.
void ManagedFleet::follow_fabric(FabricState::Nodes nodes) {
  for (const std::uint32_t node : nodes) {
    if (!fabric_->cut_off(node)) {
      put_node_back(node, Level::network);
      continue;
    }
    log_.note(now_, Happening::cut_off, node);
    job_was_cut_ |= works_in_job(node) && placement_.in_use(node);
    take_node_out(node, Level::network);
    if (placement_.held(node)) release(node);
  }
}

}  // namespace faultline
