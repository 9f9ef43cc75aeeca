#pragma once

#include <memory>

#include "engine/start/work_in_progress.hpp"

namespace faultline {

/// Draws a cluster's steady state. It first takes the units to be independent and then, unless that
/// is exact, simulates the cluster up to time 0. Its streams are its own, so it changes no later
/// fault.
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
