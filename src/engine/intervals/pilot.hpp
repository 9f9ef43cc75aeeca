#pragma once

#include <map>
#include <vector>

#include "engine/intervals/goodput_formula.hpp"

namespace faultline::intervals {

/// A difference in mean goodput.
struct Gain {
  double mean = 0;
  double error = 0;  // the standard error of the mean
};

/// Compares intervals by simulation, with common random numbers. It has its own seed, and counts
/// its effort in events and never in time, so its answers are the same on every machine.
class Pilot {
 public:
  /// `likely` is near the choices to come.
  Pilot(const Model& model, const GoodputFormula& formula, const Intervals& likely);

  /// Estimates the gain of `choice` over `other`. It samples until that is clearly above or below
  /// `threshold`, or too near to matter, or the effort is spent. The estimate is shrunk towards the
  /// formula's, which serves as a prior. A `long_shot` that does not look promising is given up at
  /// once, with a gain far too low.
  Gain gain(const Intervals& choice, const Intervals& other, double threshold,
            bool long_shot = false);

  /// The most that scaling the only tier's interval could gain, if the time on checkpoints falls
  /// with it and the lost time grows with it. It takes one small sample.
  double most_from_scaling(const Intervals& choice);

  void renew_budget() { effort_ = 0; }

 private:
  struct Trial {
    double goodput;
    double saving;  // what the time on checkpoints costs in goodput
    double losing;
    double drains;  // for each hour of work
  };

  struct Sample {
    std::vector<Trial> trials;
    double effort = 0;
    bool failed = false;  // a trajectory ran away
  };

  const Sample& sample(const Intervals& choice, std::size_t trajectories);
  std::size_t first_batch(const Intervals& choice);
  [[nodiscard]] double worst_rare_loss(const Intervals& choice, const Intervals& other) const;
  [[nodiscard]] bool can_tell(const Intervals& choice, const Intervals& other) const;

  const GoodputFormula& formula_;
  Model model_;
  double work_;
  double effort_to_start_ = 0;
  double effort_per_hour_ = 0;
  bool cut_short_ = false;
  bool keep_by_formula_ = false;
  std::size_t first_batch_ = 0;
  double effort_ = 0;
  double allowance_ = 1;  // times the usual effort
  std::map<Intervals, Sample> samples_;
};

}  // namespace faultline::intervals
