#include "engine/resolve/delays.hpp"

#include "faultline/core/overloaded.hpp"

namespace faultline {
namespace {

double hours(const std::optional<Duration>& duration) { return duration.value().count(); }

}  // namespace

Distribution distribution_of(const DistributionSpec& spec) {
  switch (spec.dist) {
    case Family::exponential:
      return Exponential{hours(spec.mean)};
    case Family::weibull:
      return spec.mean ? Weibull::with_mean(spec.shape.value(), hours(spec.mean))
                       : Weibull{spec.shape.value(), hours(spec.scale)};
    case Family::lognormal:
      return spec.mean ? Lognormal::with_mean(spec.sigma.value(), hours(spec.mean))
                       : Lognormal{spec.sigma.value(), hours(spec.median)};
    case Family::gamma:
      return Gamma{spec.shape.value(), hours(spec.mean)};
    case Family::uniform:
      return Uniform{hours(spec.min), hours(spec.max)};
    case Family::empirical:
      break;
  }
  Empirical empirical;
  for (const Duration value : spec.values.value()) empirical.values.push_back(value.count());
  return empirical;
}

Delay delay_of(const RandomTime& time, const std::string& key) {
  return delay_of(time, Purpose(key));
}

Delay delay_of(const RandomTime& time, Purpose purpose) {
  if (const auto* constant = std::get_if<Duration>(&time)) {
    return {Constant{constant->count()}, purpose};
  }
  return {distribution_of(std::get<DistributionSpec>(time)), purpose};
}

Delay scaled(Delay delay, double factor) {
  std::visit(Overloaded{
                 [&](Constant& time) { time.value *= factor; },
                 [&](Weibull& time) { time.scale *= factor; },
                 [&](Lognormal& time) { time.median *= factor; },
                 [&](Uniform& time) {
                   time = {time.min * factor, time.max * factor};
                 },
                 [&](Empirical& time) {
                   for (double& value : time.values) value *= factor;
                 },
                 [&](auto& time) { time.mean *= factor; },
             },
             delay.distribution);
  return delay;
}

}  // namespace faultline
