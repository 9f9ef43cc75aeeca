#pragma once

#include <atomic>
#include <memory>

#include "faultline/engine/model.hpp"
#include "faultline/engine/outcome.hpp"

namespace faultline {

class BilledSimulator;
class SharedClusterSampler;

/// One worker's state, reused from trajectory to trajectory.
class Simulator {
 public:
  /// `model` must outlive the simulator.
  explicit Simulator(const Model& model);
  ~Simulator();
  Simulator(const Simulator&) = delete;
  Simulator& operator=(const Simulator&) = delete;

  /// The outcome is valid until the next call.
  const Outcome& run(TrajectoryKey key);

  /// Gives up and returns null soon after another thread sets `cancelled`.
  const Outcome* run(TrajectoryKey key, const std::atomic<bool>& cancelled);

 private:
  struct Loop;

  const Model& model_;
  std::unique_ptr<Loop> loop_;  // exactly one of these three is set
  std::unique_ptr<SharedClusterSampler> shared_;
  std::unique_ptr<BilledSimulator> billed_;
};

}  // namespace faultline
