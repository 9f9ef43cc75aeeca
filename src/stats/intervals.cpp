#include "faultline/stats/intervals.hpp"

#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/students_t.hpp>

#include <algorithm>
#include <cmath>

namespace faultline {
namespace {

/// Rounded, so that the last bits of the math library do not reach the result.
double student_95(double degrees) {
  if (degrees > 1e7) return z95;
  return std::round(1e6 * quantile(boost::math::students_t(degrees), 0.975)) / 1e6;
}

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

}  // namespace

Estimate estimate_mean(const Moments& moments) {
  const double mean = moments.mean();
  if (moments.count() < 2) return {mean};
  const auto count = static_cast<double>(moments.count());
  const double error = std::sqrt(moments.variance() / count);
  const double half_width = student_95(count - 1) * error;
  return {mean, error, mean - half_width, mean + half_width};
}

Estimate estimate_probability(std::uint64_t successes, std::uint64_t trials) {
  if (trials == 0) return {};
  const auto n = static_cast<double>(trials);
  const double p = static_cast<double>(successes) / n;
  const double variance = p * (static_cast<double>(trials - successes) / n) / n;
  const double pull = z95 * z95 / n;
  const double centre = (p + pull / 2) / (1 + pull);
  const double half_width = z95 * std::sqrt(variance + pull / (4 * n)) / (1 + pull);
  return {p, std::sqrt(variance), successes == 0 ? 0 : centre - half_width,
          successes == trials ? 1 : centre + half_width};
}

Ranks enclosing_ranks(std::uint64_t count, double level) {
  return {lower_rank(count, level), count + 1 - lower_rank(count, 1 - level)};
}

}  // namespace faultline
