#include "faultline/random/lifetime.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <stdexcept>

#include "faultline/random/batch.hpp"
#include "faultline/random/portable_math.hpp"

namespace faultline {
namespace {

// The knots of the interpolated inverse are evenly spaced in log H.
constexpr double first_knot = -32;
constexpr double knots_per_unit = 32;
constexpr std::size_t knot_count = 36 * 32 + 1;

constexpr double converged = 1e-16;

struct Tail {
  double hazard;  // H
  double slope;   // dH / d(log age), or dH / dz for the normal
};

/// Computes the tail of the standard gamma distribution, from the series of the incomplete gamma
/// function below the mean and from Legendre's continued fraction above it.
Tail gamma_tail(double shape, double x) {
  if (x <= 0) return {0, 0};
  const double log_scaled_density = shape * portable::log(x) - x - portable::log_gamma(shape);
  if (x < shape + 1) {
    double term = 1 / shape;
    double sum = term;
    for (int k = 1; term > sum * converged; ++k) {
      term *= x / (shape + k);
      sum += term;
    }
    const double scaled_density = portable::exp(log_scaled_density);
    const double failed = scaled_density * sum;
    return {-portable::log1p(-failed), scaled_density / (1 - failed)};
  }
  double fraction = x + 1 - shape;
  double upper = fraction;
  double lower = 0;
  for (int k = 1; k < 1000; ++k) {
    const double numerator = k * (shape - k);
    const double denominator = x + 2 * k + 1 - shape;
    lower = 1 / (denominator + numerator * lower);
    upper = denominator + numerator / upper;
    fraction *= upper * lower;
    if (std::abs(upper * lower - 1) < 4 * converged) break;
  }
  return {portable::log(fraction) - log_scaled_density, fraction};
}

/// Computes the normal tail from the fact that Z^2 / 2 is gamma distributed with shape 1/2.
Tail normal_tail(double z) {
  const double log_beyond = -gamma_tail(0.5, z * z / 2).hazard - std::numbers::ln2;
  const double hazard = z >= 0 ? -log_beyond : -portable::log1p(-portable::exp(log_beyond));
  // Far out the exponent below is a small difference of huge numbers, and the slope is z.
  if (z > 1e4) return {hazard, z};
  return {hazard, portable::exp(hazard - z * z / 2) / std::sqrt(2 * std::numbers::pi)};
}

Tail tail_at(const Distribution& distribution, double log_age) {
  if (const auto* gamma = std::get_if<Gamma>(&distribution)) {
    return gamma_tail(gamma->shape, portable::exp(log_age) * gamma->shape / gamma->mean);
  }
  const auto& lognormal = std::get<Lognormal>(distribution);
  const Tail tail = normal_tail((log_age - portable::log(lognormal.median)) / lognormal.sigma);
  return {tail.hazard, tail.slope / lognormal.sigma};
}

}  // namespace

Lifetime::Lifetime(Distribution distribution) : distribution_(std::move(distribution)) {
  if (memoryless() || std::holds_alternative<Weibull>(distribution_)) return;
  if (!std::holds_alternative<Gamma>(distribution_) &&
      !std::holds_alternative<Lognormal>(distribution_)) {
    throw std::invalid_argument("a lifetime is exponential, Weibull, lognormal or gamma");
  }
  double guess = portable::log(mean());
  std::vector<Knot> knots;
  for (std::size_t i = 0; i < knot_count; ++i) {
    knots.push_back(solve(first_knot + static_cast<double>(i) / knots_per_unit, guess));
    guess = knots.back().log_age + knots.back().slope / knots_per_unit;
  }
  knots_ = std::make_shared<const std::vector<Knot>>(std::move(knots));
}

Lifetime Lifetime::varied(Distribution distribution) const {
  if (!knots_ || distribution.index() != distribution_.index()) return Lifetime(distribution);
  Lifetime other = *this;
  other.distribution_ = std::move(distribution);
  if (const auto* before = std::get_if<Lognormal>(&distribution_)) {
    const auto& after = std::get<Lognormal>(other.distribution_);
    const double wider = after.sigma / before->sigma;
    other.stretch_ *= wider;
    other.shift_ = portable::log(after.median) + wider * (shift_ - portable::log(before->median));
  } else {
    other.shift_ += portable::log(other.mean() / mean());
    other.table_is_a_guess_ |=
        std::get<Gamma>(other.distribution_).shape != std::get<Gamma>(distribution_).shape;
  }
  return other;
}

bool Lifetime::memoryless() const { return std::holds_alternative<Exponential>(distribution_); }

double Lifetime::cumulative_hazard(double age) const {
  if (age <= 0) return 0;
  if (const auto* exponential = std::get_if<Exponential>(&distribution_)) {
    return age / exponential->mean;
  }
  if (const auto* weibull = std::get_if<Weibull>(&distribution_)) {
    return portable::pow(age / weibull->scale, weibull->shape);
  }
  return tail_at(distribution_, portable::log(age)).hazard;
}

double Lifetime::hazard_over(double age, double span) const {
  if (memoryless()) return span / mean();
  constexpr double certain = 1e100;
  const double after = cumulative_hazard(age + span);
  return after > certain ? certain : std::max(0.0, after - cumulative_hazard(age));
}

double Lifetime::age_at(double cumulative_hazard) const {
  if (cumulative_hazard <= 0) return 0;
  if (const auto* exponential = std::get_if<Exponential>(&distribution_)) {
    return cumulative_hazard * exponential->mean;
  }
  if (const auto* weibull = std::get_if<Weibull>(&distribution_)) {
    return weibull->scale * portable::pow(cumulative_hazard, 1 / weibull->shape);
  }
  const double log_hazard = portable::log(cumulative_hazard);
  const double position = (log_hazard - first_knot) * knots_per_unit;
  if (position < 0 || position >= knot_count - 1) {
    const Knot& closest = position < 0 ? knots_->front() : knots_->back();
    return portable::exp(solve(log_hazard, stretch_ * closest.log_age + shift_).log_age);
  }
  const double log_age = stretch_ * interpolate(position) + shift_;
  return portable::exp(table_is_a_guess_ ? solve(log_hazard, log_age).log_age : log_age);
}

/// Interpolates between two knots with a cubic Hermite polynomial.
double Lifetime::interpolate(double position) const {
  const auto index = static_cast<std::size_t>(position);
  const Knot& left = (*knots_)[index];
  const Knot& right = (*knots_)[index + 1];
  const double t = position - static_cast<double>(index);
  const double rise = right.log_age - left.log_age;
  const double bend =
      (1 - t) * (left.slope / knots_per_unit - rise) - t * (right.slope / knots_per_unit - rise);
  return left.log_age + t * (rise + (1 - t) * bend);
}

void Lifetime::ages_at(std::span<double> cumulative_hazards) const {
  if (const auto* weibull = std::get_if<Weibull>(&distribution_)) {
    batch::scaled_power(weibull->scale, 1 / weibull->shape, cumulative_hazards);
    return;
  }
  for (double& value : cumulative_hazards) value = age_at(value);
}

/// Newton's method on log H against log age, kept inside a bracket that shrinks.
Lifetime::Knot Lifetime::solve(double log_hazard, double guess) const {
  double low = -700;
  double high = 600;
  Knot knot{std::clamp(guess, low, high), 0};
  for (int iteration = 0; iteration < 200; ++iteration) {
    const Tail tail = tail_at(distribution_, knot.log_age);
    const double excess = portable::log(tail.hazard) - log_hazard;
    knot.slope = tail.hazard / tail.slope;
    const double next = knot.log_age - excess * knot.slope;
    if (std::abs(excess) < 1e-7) return {next, knot.slope};
    (excess > 0 ? high : low) = knot.log_age;
    knot.log_age = next > low && next < high ? next : (low + high) / 2;
  }
  return knot;
}

}  // namespace faultline
