#pragma once

#include <memory>
#include <span>
#include <vector>

#include "faultline/random/distribution.hpp"

namespace faultline {

/// A time to failure, seen through its cumulative hazard H(age) = -log P(X > age). A clock fails
/// when H has grown by a unit exponential, whatever its age.
class Lifetime {
 public:
  /// One of Exponential, Weibull, Lognormal and Gamma.
  explicit Lifetime(Distribution distribution);

  /// One of the same family with other parameters, without the millisecond that a table takes.
  [[nodiscard]] Lifetime varied(Distribution distribution) const;

  [[nodiscard]] bool memoryless() const;
  [[nodiscard]] double mean() const { return mean_of(distribution_); }
  [[nodiscard]] double cumulative_hazard(double age) const;

  /// How much it grows in `span` from `age`. Finite even if both ends overflow.
  [[nodiscard]] double hazard_over(double age, double span) const;

  /// The inverse of cumulative_hazard. For lognormal and gamma lifetimes it is interpolated, with
  /// a relative error below 1e-7.
  [[nodiscard]] double age_at(double cumulative_hazard) const;

  /// The same for one batch (see batch.hpp) of positive values, in place.
  void ages_at(std::span<double> cumulative_hazards) const;

 private:
  struct Knot {
    double log_age;
    double slope;  // against log H
  };

  [[nodiscard]] Knot solve(double log_hazard, double guess) const;

  /// The logarithm of the age for which the table was made.
  [[nodiscard]] double interpolate(double position) const;

  Distribution distribution_;
  std::shared_ptr<const std::vector<Knot>> knots_;

  // From the table's logarithm of an age to this lifetime's.
  double stretch_ = 1;
  double shift_ = 0;
  bool table_is_a_guess_ = false;
};

}  // namespace faultline
