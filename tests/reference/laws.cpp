#include "reference/laws.hpp"

#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <boost/math/special_functions/lambert_w.hpp>

#include <cmath>
#include <numbers>

namespace faultline::reference {
namespace {

using InDouble = boost::math::policies::policy<boost::math::policies::promote_double<false>>;

double shape_of(const DistributionSpec& spec) {
  return spec.shape.value_or(spec.sigma.value_or(1));
}

double mean_over_scale(Family family, double shape) {
  if (family == Family::weibull) return std::tgamma(1 + 1 / shape);
  return family == Family::lognormal ? std::exp(shape * shape / 2) : shape;
}

double scale_of(const DistributionSpec& spec) {
  if (spec.mean) return spec.mean->count() / mean_over_scale(spec.dist, shape_of(spec));
  return (spec.scale ? spec.scale : spec.median).value().count();
}

DistributionSpec spec_of(const FailureSpec& mode) {
  if (mode.lifetime) return *mode.lifetime;
  DistributionSpec exponential;
  exponential.mean = mode.mtbf  ? *mode.mtbf
                     : mode.fit ? Duration{1e9 / *mode.fit}
                                : Duration{8766 / mode.afr.value()};
  return exponential;
}

}  // namespace

double draw(const RandomTime& time, Random& random) {
  if (const auto* constant = std::get_if<Duration>(&time)) return constant->count();
  const auto& spec = std::get<DistributionSpec>(time);
  switch (spec.dist) {
    case Family::exponential:
      return scale_of(spec) * std::exponential_distribution()(random);
    case Family::weibull:
      return std::weibull_distribution(shape_of(spec), scale_of(spec))(random);
    case Family::lognormal:
      return std::lognormal_distribution(std::log(scale_of(spec)), shape_of(spec))(random);
    case Family::gamma:
      return std::gamma_distribution(shape_of(spec), scale_of(spec))(random);
    case Family::uniform:
      return std::uniform_real_distribution(spec.min->count(), spec.max->count())(random);
    case Family::empirical:
      break;
  }
  return spec.values->at(random() % spec.values->size()).count();
}

LifetimeLaw::LifetimeLaw(const DistributionSpec& spec)
    : family_(spec.dist), shape_(shape_of(spec)), scale_(scale_of(spec)) {}

LifetimeLaw::LifetimeLaw(const FailureSpec& mode) : LifetimeLaw(spec_of(mode)) {}

double LifetimeLaw::mean() const { return scale_ * mean_over_scale(family_, shape_); }

double LifetimeLaw::cumulative_hazard(double age) const {
  const double x = age / scale_;
  if (family_ == Family::exponential || x <= 0) return std::max(x, 0.0);
  if (family_ == Family::weibull) return std::pow(x, shape_);
  const bool gamma = family_ == Family::gamma;
  const double z = std::log(x) / shape_ / std::numbers::sqrt2;
  const double failed = gamma ? boost::math::gamma_p(shape_, x, InDouble()) : std::erfc(-z) / 2;
  if (failed < 0.5) return -std::log1p(-failed);
  return -std::log(gamma ? boost::math::gamma_q(shape_, x, InDouble()) : std::erfc(z) / 2);
}

double LifetimeLaw::age_at(double cumulative_hazard) const {
  if (family_ == Family::exponential) return scale_ * cumulative_hazard;
  if (family_ == Family::weibull) return scale_ * std::pow(cumulative_hazard, 1 / shape_);
  const double surviving = std::exp(-cumulative_hazard);
  if (surviving == 0) return HUGE_VAL;
  if (family_ == Family::gamma)
    return scale_ * boost::math::gamma_q_inv(shape_, surviving, InDouble());
  const double z = std::numbers::sqrt2 * boost::math::erfc_inv(2 * surviving, InDouble());
  return scale_ * std::exp(shape_ * z);
}

double best_interval(double fault_rate, double cost) {
  return (1 + boost::math::lambert_w0(-std::exp(-fault_rate * cost - 1))) / fault_rate;
}

}  // namespace faultline::reference
