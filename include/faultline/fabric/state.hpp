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
  /// The cluster's nodes that a call cut off from the others or joined to them again, as
  /// `cut_off` tells. Valid until the next call that is not const.
  using Nodes = std::span<const std::uint32_t>;

  explicit FabricState(std::shared_ptr<const FabricPlan> plan,
                       FabricSolver solver = FabricSolver::incremental);
  FabricState(FabricState&& other) noexcept;
  FabricState& operator=(FabricState&& other) noexcept;
  ~FabricState();

  /// Everything works again, and the job has been started once.
  void restart(TrajectoryKey key);

  /// The job opens its connections anew, so ECMP hashes them anew.
  void restart_job();

  /// False from `fail` until `mend` of this very mode and unit. Failing twice is failing once.
  [[nodiscard]] bool in_service(std::size_t mode, std::uint32_t unit) const;
  Nodes fail(std::size_t mode, std::uint32_t unit);
  Nodes mend(std::size_t mode, std::uint32_t unit);

  /// These do nothing unless servers forward. Being down does not make a node count as cut off.
  Nodes server_down(std::uint32_t node);
  Nodes server_up(std::uint32_t node);

  [[nodiscard]] bool cut_off(std::uint32_t node) const;

  /// Step time now over that on a non-blocking fabric: finite, and at least 1.
  [[nodiscard]] double pace() const;

  /// Step time now over that with no fault and the same hashing. At least 1.
  [[nodiscard]] double pace_over_healthy() const;

 private:
  std::shared_ptr<const FabricPlan> plan_;
  std::unique_ptr<fabric::LiveFabric> live_;
};

/// Lists all flows and solves for their max-min fair rates at every event.
class ReferenceFabricState : public FabricState {
 public:
  explicit ReferenceFabricState(std::shared_ptr<const FabricPlan> plan)
      : FabricState(std::move(plan), FabricSolver::full) {}
};

}  // namespace faultline
