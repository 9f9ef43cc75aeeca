#pragma once

#include <random>

#include "faultline/scenario/scenario.hpp"

// The reference simulator's distributions. They use <random> and Boost.Math, and not the engine's.

namespace faultline::reference {

using Random = std::mt19937_64;

double draw(const RandomTime& time, Random& random);

class LifetimeLaw {
 public:
  explicit LifetimeLaw(const DistributionSpec& spec);
  explicit LifetimeLaw(const FailureSpec& mode);

  [[nodiscard]] double mean() const;
  [[nodiscard]] double cumulative_hazard(double age) const;
  [[nodiscard]] double age_at(double cumulative_hazard) const;

 private:
  Family family_;
  double shape_;  // or sigma
  double scale_;  // or median
};

/// The interval that "optimal" stands for.
double best_interval(double fault_rate, double cost);

}  // namespace faultline::reference
