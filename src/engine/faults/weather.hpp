#pragma once

#include "engine/fault.hpp"
#include "engine/faults/stretched_time.hpp"
#include "engine/logbook.hpp"
#include "faultline/engine/model.hpp"

namespace faultline {

/// Calm and bad spells, each of exponential length. Its exposure has their factor and the drift's.
class Weather {
 public:
  Weather(const Model& model, Logbook& log);

  /// Whether the first spell of a trajectory is a bad one.
  static bool begins_bad(const WeatherPlan& plan, TrajectoryKey key);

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

  void begin_spell(double now, bool bad);
  void count_spell(double until);

  std::optional<WeatherPlan> plan_;
  double start_;
  Logbook& log_;
  Stream stream_;
  bool bad_ = false;
  double since_ = 0;
  double next_change_ = never;
  double drift_ = 1;
  StretchedTime exposure_;
};

}  // namespace faultline
