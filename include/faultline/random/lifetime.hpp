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
  /// `distribution` must be Exponential, Weibull, Lognormal or Gamma.
  explicit Lifetime(Distribution distribution);

  /// Returns a lifetime with other parameters. It reuses this one's table, which takes a
  /// millisecond to build, if the family is the same.
  [[nodiscard]] Lifetime varied(Distribution distribution) const;

  [[nodiscard]] bool memoryless() const;
  [[nodiscard]] double mean() const { return mean_of(distribution_); }
  [[nodiscard]] double cumulative_hazard(double age) const;

  /// Returns how much H grows in `span` from `age`. That is finite even if both ends overflow.
  [[nodiscard]] double hazard_over(double age, double span) const;

  /// The inverse of cumulative_hazard. For lognormal and gamma lifetimes it is interpolated, with
  /// a relative error below 1e-7.
  [[nodiscard]] double age_at(double cumulative_hazard) const;

  /// Applies age_at in place to one batch (see batch.hpp) of positive values.
  void ages_at(std::span<double> cumulative_hazards) const;

 private:
  struct Knot {
    double log_age;
    double slope;  // d(log age) / d(log H)
  };

  [[nodiscard]] Knot solve(double log_hazard, double guess) const;

  /// Returns a log age of the distribution for which the table was built.
  [[nodiscard]] double interpolate(double position) const;

  Distribution distribution_;
  std::shared_ptr<const std::vector<Knot>> knots_;

  // This lifetime's log age is stretch_ times the table's, plus shift_.
  double stretch_ = 1;
  double shift_ = 0;
  bool table_is_a_guess_ = false;
};

}  // namespace faultline
