#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "faultline/fabric/plan.hpp"
#include "faultline/random/stream.hpp"

namespace faultline {

namespace fabric {
class LiveFabric;
}

enum class FabricSolver { incremental, full };

/// The network in one trajectory. Each thread has its own.
class FabricState {
 public:
  /// The nodes that a call cut off or reconnected; `cut_off` tells which. The span is valid until
  /// the next call that is not const.
  using Nodes = std::span<const std::uint32_t>;

  explicit FabricState(std::shared_ptr<const FabricPlan> plan,
                       FabricSolver solver = FabricSolver::incremental);
  FabricState(FabricState&& other) noexcept;
  FabricState& operator=(FabricState&& other) noexcept;
  ~FabricState();

  /// Begins a trajectory: clears all faults, and draws the job's first ECMP hashing.
  void restart(TrajectoryKey key);

  /// Draws a new ECMP hashing, because a restarted job opens its connections anew.
  void restart_job();

  /// Returns false between `fail` and `mend` of this mode and unit. A second `fail` has no effect.
  [[nodiscard]] bool in_service(std::size_t mode, std::uint32_t unit) const;
  Nodes fail(std::size_t mode, std::uint32_t unit);
  Nodes mend(std::size_t mode, std::uint32_t unit);

  /// These do nothing unless servers forward. Being down does not make a node count as cut off.
  Nodes server_down(std::uint32_t node);
  Nodes server_up(std::uint32_t node);

  [[nodiscard]] bool cut_off(std::uint32_t node) const;

  /// Returns the step time relative to a non-blocking fabric. It is finite, and at least 1.
  /// Flows are rerouted only when a pace is read, so threads must not share a state.
  [[nodiscard]] double pace() const;

  /// Returns the step time relative to this fabric with no fault and the same hashing, at least 1.
  [[nodiscard]] double pace_over_healthy() const;

 private:
  std::shared_ptr<const FabricPlan> plan_;
  std::unique_ptr<fabric::LiveFabric> live_;
};

}  // namespace faultline
