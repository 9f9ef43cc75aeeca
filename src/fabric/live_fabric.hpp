#pragma once

#include <optional>

#include "fabric/fault_groups.hpp"
#include "faultline/fabric/state.hpp"

namespace faultline::fabric {

/// The changing state of a fabric: its unrepaired faults, and the flows rerouted around them.
/// Flows are rerouted only when something is asked of them.
class LiveFabric {
 public:
  LiveFabric(const Blueprint& blueprint, FabricSolver solver);
  LiveFabric(const LiveFabric&) = delete;
  LiveFabric& operator=(const LiveFabric&) = delete;

  void restart(TrajectoryKey key);
  void restart_job();
  void use_route_set(std::size_t route_set);

  /// These two return the nodes that were cut off or reconnected.
  std::span<const Id> open(const OpenFault& fault);
  std::span<const Id> close(std::uint64_t name);

  [[nodiscard]] double pace();
  [[nodiscard]] double healthy_pace() const { return route_set_->pace; }
  [[nodiscard]] const Health& health() const { return health_; }
  [[nodiscard]] const Connectivity& connectivity() const { return connectivity_; }
  [[nodiscard]] const Flows& flows(std::size_t phase) { return phases_[phase].route_all(); }

  /// Returns a phase's highest congestion, as computed by the chosen solver.
  [[nodiscard]] double congestion(std::size_t phase);

 private:
  [[nodiscard]] std::size_t random_route_set();
  void forget_reroutings();
  std::span<const Id> update_connectivity(const OpenFault& fault);

  const Blueprint& blueprint_;
  FabricSolver solver_;
  Health health_;
  Connectivity connectivity_;
  std::vector<FaultGroups> phases_;
  Stream hashings_;
  const RouteSet* route_set_;
  std::optional<double> pace_;  // empty after a change
};

}  // namespace faultline::fabric
