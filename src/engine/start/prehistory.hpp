#pragma once

#include <memory>

#include "engine/start/work_in_progress.hpp"

namespace faultline {

/// Draws a cluster's steady state: a first guess, and then, unless that is exact, the fleet's life
/// from there to time 0. It has streams of its own, so it leaves the later faults alone.
class Prehistory {
 public:
  /// `start` must outlive this.
  explicit Prehistory(const SteadyStart& start);
  ~Prehistory();
  Prehistory(const Prehistory&) = delete;
  Prehistory& operator=(const Prehistory&) = delete;

  /// The result is valid until the next call.
  WorkInProgress& draw(TrajectoryKey key);

 private:
  class PastFleet;
  std::unique_ptr<PastFleet> fleet_;
};

}  // namespace faultline
