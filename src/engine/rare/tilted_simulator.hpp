#pragma once

#include <atomic>
#include <memory>
#include <span>

#include "engine/rare/tilt.hpp"
#include "faultline/engine/outcome.hpp"

namespace faultline {

/// A Simulator for importance sampling: it draws trajectories under a tilt.
class TiltedSimulator {
 public:
  /// The pointers are valid until the next run().
  struct Result {
    const Outcome* outcome;  // null if it was cancelled
    const TiltRecord* record;
    std::span<const HoursAtLevel> hours;  // empty if nothing is steered
  };

  /// `tilt` must outlive the simulator.
  explicit TiltedSimulator(const Tilt& tilt);
  ~TiltedSimulator();

  Result run(TrajectoryKey key, const std::atomic<bool>& cancelled);

 private:
  struct Loop;

  std::unique_ptr<Loop> loop_;
};

}  // namespace faultline
