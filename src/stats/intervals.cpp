#include "faultline/stats/intervals.hpp"

#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/students_t.hpp>

#include <algorithm>
#include <cmath>

namespace faultline {
namespace {

/// The greatest rank r with P(Binomial(count, level) < r) <= 2.5%.
std::uint64_t lower_rank(std::uint64_t count, double level) {
  const auto trials = static_cast<double>(count);
  const double variance = trials * level * (1 - level);
  double rank = std::clamp(std::floor(trials * level - z95 * std::sqrt(variance)), 0.0, trials);
  if (variance < 1e4) {  // above that, the normal approximation errs on the safe side
    const boost::math::binomial below(trials, level);
    while (rank > 0 && cdf(below, rank - 1) > 0.025) rank -= 1;
    while (rank < trials && cdf(below, rank) <= 0.025) rank += 1;
  }
  return static_cast<std::uint64_t>(rank);
}

Estimate with_student_interval(double value, double variance, std::uint64_t count) {
  if (count < 2) return {.value = value};
  const double error = std::sqrt(variance);
  const double half_width = student_95(static_cast<double>(count - 1)) * error;
  return {.value = value,
          .standard_error = error,
          .low = value - half_width,
          .high = value + half_width};
}

}  // namespace

double student_95(double degrees) {
  if (degrees > 1e7) return z95;
  // Rounding keeps the last bits of the math library out of the result.
  return std::round(1e6 * quantile(boost::math::students_t(degrees), 0.975)) / 1e6;
}

Estimate estimate_mean(const Moments& moments) {
  return with_student_interval(
      moments.mean(), moments.variance() / static_cast<double>(moments.count()), moments.count());
}

Estimate estimate_ratio(const Moments& numerators, const Denominators& denominators) {
  return with_student_interval(denominators.ratio(numerators),
                               denominators.variance_of_ratio(numerators), numerators.count());
}

Estimate estimate_probability(std::uint64_t successes, std::uint64_t trials) {
  if (trials == 0) return {};
  const auto n = static_cast<double>(trials);
  const double p = static_cast<double>(successes) / n;
  const double variance = p * (static_cast<double>(trials - successes) / n) / n;
  const double shrinkage = z95 * z95 / n;
  const double centre = (p + shrinkage / 2) / (1 + shrinkage);
  const double half_width = z95 * std::sqrt(variance + shrinkage / (4 * n)) / (1 + shrinkage);
  return {.value = p,
          .standard_error = std::sqrt(variance),
          .low = successes == 0 ? 0 : centre - half_width,
          .high = successes == trials ? 1 : centre + half_width};
}

Ranks enclosing_ranks(std::uint64_t count, double level) {
  return {lower_rank(count, level), count + 1 - lower_rank(count, 1 - level)};
}

}  // namespace faultline
