#include "faultline/random/time_in_progress.hpp"

#include <cmath>

#include "faultline/core/overloaded.hpp"
#include "faultline/random/portable_math.hpp"

namespace faultline {
namespace {

/// Returns the distribution from which next() makes a length-biased draw. For most families, that
/// draw is a gamma or lognormal variate, or a power of one.
Distribution base_of_weighted(const Distribution& distribution) {
  return std::visit(Overloaded{
                        [](const Constant& d) -> Distribution { return d; },
                        [](const Exponential& d) -> Distribution {
                          return Gamma{2, 2 * d.mean};
                        },
                        [](const Gamma& d) -> Distribution {
                          return Gamma{d.shape + 1, d.mean * (d.shape + 1) / d.shape};
                        },
                        [](const Lognormal& d) -> Distribution {
                          return Lognormal{d.sigma, d.median * portable::exp(d.sigma * d.sigma)};
                        },
                        [](const Weibull& d) -> Distribution {
                          return Gamma{1 + 1 / d.shape, 1 + 1 / d.shape};
                        },
                        [](const auto& /*inverted*/) -> Distribution {
                          return Uniform{0, 1};
                        },
                    },
                    distribution);
}

}  // namespace

TimeInProgress::TimeInProgress(const Delay& delay)
    : distribution_(delay.distribution),
      base_(base_of_weighted(distribution_)),
      bases_(base_, delay.purpose) {
  const auto* empirical = std::get_if<Empirical>(&distribution_);
  if (empirical != nullptr && mean_of(distribution_) > 0)
    by_length_ = AliasTable(empirical->values);
}

double TimeInProgress::next() {
  const double base = bases_.next();
  return std::visit(
      Overloaded{
          [&](const Weibull& d) { return d.scale * portable::pow(base, 1 / d.shape); },
          [&](const Uniform& d) {
            return std::sqrt(d.min * d.min + base * (d.max * d.max - d.min * d.min));
          },
          [&](const Empirical& d) {
            return d.values[by_length_.pick(static_cast<std::uint64_t>(base * 0x1p64))];
          },
          [&](const auto& /*already weighted*/) { return base; },
      },
      distribution_);
}

}  // namespace faultline
