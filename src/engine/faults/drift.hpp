#pragma once

#include "engine/event_log.hpp"
#include "engine/fault.hpp"
#include "engine/faults/stretched_time.hpp"
#include "faultline/random/batch.hpp"

namespace faultline {

/// The hazard factor of `[drift]`. It is constant in each step, at its value in the step's middle.
class Drift {
 public:
  Drift(const Model& model, EventLog& log);

  void restart(TrajectoryKey key);

  [[nodiscard]] double next_change() const { return next_change_; }
  void change();

  [[nodiscard]] const StretchedTime& exposure() const { return exposure_; }
  [[nodiscard]] double factor() const { return exposure_.factor(); }

  void report(double end);

 private:
  double next_normal();

  std::optional<DriftPlan> plan_;
  double longest_step_;
  EventLog& log_;
  Stream stream_;
  std::array<double, batch::smallest> normals_{};
  std::size_t used_ = 0;
  StretchedTime exposure_;
  double logarithm_ = 0;
  double drawn_for_ = 0;  // the time at which it has that value
  double noted_ = 1;
  double next_change_ = never;
};

}  // namespace faultline
