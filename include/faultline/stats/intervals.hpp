#pragma once

#include <cstdint>

#include "faultline/stats/estimate.hpp"
#include "faultline/stats/moments.hpp"

namespace faultline {

/// The 97.5% point of the normal distribution.
inline constexpr double z95 = 1.959963984540054;

/// The 97.5% point of Student's distribution with so many degrees of freedom.
double student_95(double degrees);

/// The mean, with Student's interval.
Estimate estimate_mean(const Moments& moments);

/// The ratio of two sums, with Student's interval on the standard error of the delta method.
Estimate estimate_ratio(const Moments& numerators, const Denominators& denominators);

/// The share of successes, with Wilson's interval, which gives a bound and not certainty when
/// nothing was seen.
Estimate estimate_probability(std::uint64_t successes, std::uint64_t trials);

/// Ranks count from 1. The order statistics of these two enclose the quantile at least 95% of the
/// time. A rank of 0 or count + 1 means that there are too few values for a bound on that side.
struct Ranks {
  std::uint64_t low;
  std::uint64_t high;
};

Ranks enclosing_ranks(std::uint64_t count, double level);

}  // namespace faultline
