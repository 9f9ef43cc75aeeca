#pragma once

#include <array>

#include "faultline/engine/model.hpp"

namespace faultline::intervals {

/// The work between two checkpoints, by index into JobModel::tiers. It may be WorkPlan::endless.
using Intervals = std::array<double, tier_count>;

/// Gives the model's tiers these intervals, each as a whole number of turns of the tier before.
void lay_out(const Intervals& intervals, Model& model);

/// The work that there is to save: that of the job, or as much as fits before the horizon.
double work_in_sight(const Model& model);

/// The drains per hour. Each saves the work outside the plan of checkpoints.
double drain_rate(const Model& model);

/// The intervals that "optimal" may choose from.
class Choices {
 public:
  /// `stated` counts only for the tiers that are not left to the engine.
  Choices(const Model& model, const Intervals& stated);

  /// The choice nearest to `wish`. A tier's turns fill those of the next exactly, so that no stated
  /// interval is moved by rounding. If `even`, the slowest cuts the work into equal pieces.
  [[nodiscard]] Intervals nearest(Intervals wish, bool even = true) const;

  /// The penalty, in goodput, for leaving a long job's work in volatile tiers.
  [[nodiscard]] double penalty(const Intervals& choice) const;

  /// The file system's interval that keeps work durable: a day or less, or as near as is cheap.
  [[nodiscard]] double durable_interval() const { return work_ / durable_pieces_; }

  /// The shortest interval at which a save of this tier need not wait for the one before.
  [[nodiscard]] double without_waits(std::size_t tier) const;

  /// Nothing finer is of use, even if checkpoints are free.
  static constexpr double shortest = 1.0 / 3600;

 private:
  [[nodiscard]] double part_of(double whole, double wish, std::size_t tier) const;
  [[nodiscard]] double multiple_of(double turn, double wish, std::size_t tier, bool even) const;

  const Model& model_;
  Intervals stated_;
  double work_;
  double durable_pieces_ = 1;
  bool must_save_ = false;
};

}  // namespace faultline::intervals
