// What the fleet's faults do to the job's pace, and which mode is to blame for it.

#include "engine/fleet/fleet.hpp"
#include "faultline/fabric/plan.hpp"

namespace faultline {

AllocationPace Fleet::pace() {
  conditions_changed_ = false;
  AllocationPace pace;
  pace.cooling = throttling_.slowdown([&](const Fault& fault) { return holds(fault); });
  pace.product = pace.cooling.factor;
  std::optional<FabricState>& fabric = cluster_.fabric();
  if (!fabric) return pace;
  const double network =
      model_.job.work_includes_fabric ? fabric->pace_over_healthy() : fabric->pace();
  network_blame_.weigh(network - std::exchange(network_pace_, network));
  const std::optional<std::uint32_t> mode = network_blame_.shares().pick(blame_);
  pace.healthy_network = mode ? std::min(network, model_.job.healthy_fabric_pace) : network;
  pace.network_faults = {network / pace.healthy_network, mode};
  pace.product *= network;
  return pace;
}

void Fleet::reconnect() {
  if (cluster_.fabric()) cluster_.fabric()->restart_job();
}

void Fleet::note_blame(const Mode& mode, const Fault& fault, int step) {
  if (!model_.job.pace_varies) return;
  if (model_.job.elastic.policy != Elasticity::wait && !mode.impairs) {
    nodes_out_by_mode_.add(fault.mode, step * std::int64_t{mode.nodes_taken});
  }
  const auto& fabric = model_.cluster.fabric;
  if (mode.of_network || (fabric && fabric->servers_forward() && !mode.impairs)) {
    step > 0 ? network_blame_.open(fault) : network_blame_.close(fault);
  }
}

}  // namespace faultline
