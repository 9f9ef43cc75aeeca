#pragma once

#include <memory>

#include "engine/start/work_in_progress.hpp"

namespace faultline {

/// Draws a cluster's steady state: a first guess, and then, unless that is exact, the fleet's life
/// from there to time 0. It has streams of its own, so it leaves the later faults alone.
class SteadyStateSampler {
 public:
  /// `start` must outlive this.
  explicit SteadyStateSampler(const SteadyStart& start);
  ~SteadyStateSampler();
  SteadyStateSampler(const SteadyStateSampler&) = delete;
  SteadyStateSampler& operator=(const SteadyStateSampler&) = delete;

  /// The result is valid until the next call.
  WorkInProgress& draw(TrajectoryKey key);

 private:
  class PastFleet;
  std::unique_ptr<PastFleet> fleet_;
};

}  // namespace faultline
