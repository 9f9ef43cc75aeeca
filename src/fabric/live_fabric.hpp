#pragma once

#include "fabric/routing/routing.hpp"
#include "faultline/fabric/state.hpp"

namespace faultline::fabric {

/// The changing state of a fabric: its unrepaired faults, and the flows rerouted around them.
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

  [[nodiscard]] double pace() const { return pace_; }
  [[nodiscard]] double healthy_pace() const { return route_set_->pace; }
  [[nodiscard]] const Health& health() const { return health_; }
  [[nodiscard]] const Connectivity& connectivity() const { return connectivity_; }
  [[nodiscard]] const Flows& flows(std::size_t phase) const { return *flows_[phase]; }

  /// Returns a phase's highest congestion, as computed by the chosen solver.
  [[nodiscard]] double congestion(std::size_t phase) const;

 private:
  [[nodiscard]] std::size_t random_route_set();
  void route_afresh();
  void update_pace();

  const Blueprint& blueprint_;
  FabricSolver solver_;
  Health health_;
  Connectivity connectivity_;
  std::vector<std::unique_ptr<Flows>> flows_;  // one for each phase
  Stream hashings_;
  const RouteSet* route_set_;
  double pace_ = 1;
};

}  // namespace faultline::fabric
