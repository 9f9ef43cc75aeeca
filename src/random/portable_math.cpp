#include "faultline/random/portable_math.hpp"

#include <limits>

#include "random/kernels-inl.hpp"

namespace faultline::portable {
namespace {

namespace kernels = faultline::HWY_NAMESPACE;
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<double, 1> one_lane;
constexpr double infinity = std::numeric_limits<double>::infinity();

}  // namespace

double log(double x) {
  if (x < std::numeric_limits<double>::min()) return -infinity;
  if (x == infinity) return x;
  auto s = hn::Zero(one_lane);
  auto e = hn::Zero(one_lane);
  kernels::reduce_for_log(one_lane, hn::Set(one_lane, x), s, e);
  return hn::GetLane(kernels::log_series(one_lane, s, e));
}

double exp(double x) {
  if (x < kernels::least_exponent) return 0;
  if (x > kernels::greatest_exponent) return infinity;
  auto r = hn::Zero(one_lane);
  auto two_to_k = hn::Zero(one_lane);
  kernels::reduce_for_exp(one_lane, hn::Set(one_lane, x), r, two_to_k);
  return hn::GetLane(kernels::exp_series(one_lane, r, two_to_k));
}

// In these two the rounding error of `near_one` cancels between numerator and denominator.

double log1p(double x) {
  const double near_one = 1 + x;
  return near_one == 1 ? x : log(near_one) * (x / (near_one - 1));
}

double expm1(double x) {
  const double near_one = exp(x);
  if (near_one == 1) return x;
  return x < -1 || x > 1 ? near_one - 1 : (near_one - 1) * (x / log(near_one));
}

double pow(double x, double y) { return exp(y * log(x)); }

/// Stirling's series, after stepping up to where it is exact to double precision.
double log_gamma(double x) {
  double stepped_over = 1;
  while (x < 20) {
    stepped_over *= x;
    x += 1;
  }
  const double w = 1 / (x * x);
  const double series =
      (1.0 / 12 - w * (1.0 / 360 - w * (1.0 / 1260 - w * (1.0 / 1680 - w / 1188)))) / x;
  return (x - 0.5) * log(x) - x + 0.5 * log(2 * std::numbers::pi) + series - log(stepped_over);
}

}  // namespace faultline::portable
