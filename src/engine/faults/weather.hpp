#pragma once

#include "engine/fault.hpp"
#include "engine/logbook.hpp"
#include "faultline/engine/model.hpp"

namespace faultline {

/// Calm and bad spells, each of exponential length. Exposure is time weighted by the hazard
/// factor: memoryless faults are a Poisson stream in it, so bad weeks cost them no thinning.
class Weather {
 public:
  Weather(const Model& model, Logbook& log);

  /// Whether the first spell of a trajectory is a bad one.
  static bool begins_bad(const WeatherPlan& plan, TrajectoryKey key);

  void restart(TrajectoryKey key);

  [[nodiscard]] double next_change() const { return next_change_; }
  void change();

  // These hold until the next change.
  [[nodiscard]] double factor() const { return factor_; }
  [[nodiscard]] double time_at(double exposure) const { return origin_ + exposure * slope_; }
  [[nodiscard]] double exposure_at(double time) const { return (time - origin_) * factor_; }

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
  double factor_ = 1;
  double slope_ = 1;
  double origin_ = 0;
};

}  // namespace faultline
