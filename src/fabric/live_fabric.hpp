#pragma once

#include "fabric/routing/routing.hpp"
#include "faultline/fabric/state.hpp"

namespace faultline::fabric {

/// A blueprint with faults on it.
class LiveFabric {
 public:
  LiveFabric(const Blueprint& blueprint, FabricSolver solver);
  LiveFabric(const LiveFabric&) = delete;
  LiveFabric& operator=(const LiveFabric&) = delete;

  void restart(TrajectoryKey key);
  void restart_job();
  void use_draw(std::size_t draw);

  /// Both give the nodes that changed.
  std::span<const Id> open(const OpenFault& fault);
  std::span<const Id> close(std::uint64_t name);

  [[nodiscard]] double pace() const { return pace_; }
  [[nodiscard]] double healthy_pace() const { return draw_->pace; }
  [[nodiscard]] const Health& health() const { return health_; }
  [[nodiscard]] const Connectivity& connectivity() const { return connectivity_; }
  [[nodiscard]] const Flows& flows(std::size_t phase) const { return *flows_[phase]; }

  /// By the solver that was asked for.
  [[nodiscard]] double strain(std::size_t phase) const;

 private:
  [[nodiscard]] std::size_t random_draw();
  void route_afresh();
  void update_pace();

  const Blueprint& blueprint_;
  FabricSolver solver_;
  Health health_;
  Connectivity connectivity_;
  std::vector<std::unique_ptr<Flows>> flows_;  // of each phase
  Stream hashings_;
  const Draw* draw_;
  double pace_ = 1;
};

}  // namespace faultline::fabric
