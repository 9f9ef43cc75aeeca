#pragma once

#include "engine/event_log.hpp"
#include "engine/fault.hpp"
#include "engine/faults/stretched_time.hpp"
#include "faultline/engine/model.hpp"

namespace faultline {

/// A two-state Markov process of calm and bad periods, which multiplies the hazards. Exposure is
/// time weighted by that factor and by the drift's; see StretchedTime.
class BadWeeks {
 public:
  BadWeeks(const Model& model, EventLog& log);

  /// Whether the first period of a trajectory is a bad one.
  static bool begins_bad(const BadWeekPlan& plan, TrajectoryKey key);

  void restart(TrajectoryKey key);

  [[nodiscard]] double next_change() const { return next_change_; }
  void change();
  void follow_drift(double now, double drift);

  // These hold until the next change.
  [[nodiscard]] double factor() const { return bad_ ? plan_->factor : 1; }
  [[nodiscard]] double time_at(double exposure) const { return exposure_.time_at(exposure); }
  [[nodiscard]] double exposure_at(double time) const { return exposure_.at(time); }

  void report(double end);

 private:
  static constexpr Purpose purpose{"bad weeks"};

  void begin_period(double now, bool bad);
  void count_period(double until);

  std::optional<BadWeekPlan> plan_;
  double start_;
  EventLog& log_;
  Stream stream_;
  bool bad_ = false;
  double since_ = 0;
  double next_change_ = never;
  double drift_ = 1;
  StretchedTime exposure_;
};

}  // namespace faultline
