#include "scenario/repair_share.hpp"

#include <numeric>

#include "faultline/random/portable_math.hpp"

namespace faultline {
namespace {

/// Approximates the mean, and takes a Weibull's scale for it. The keys have not been checked yet,
/// so some may be missing.
double rough_hours(const RandomTime& time) {
  if (const auto* fixed = std::get_if<Duration>(&time)) return fixed->count();
  const auto& spec = std::get<DistributionSpec>(time);
  if (spec.median) {
    const double sigma = spec.sigma.value_or(0);
    return spec.median->count() * portable::exp(sigma * sigma / 2);
  }
  if (spec.values && !spec.values->empty()) {
    return std::accumulate(spec.values->begin(), spec.values->end(), Duration{}).count() /
           static_cast<double>(spec.values->size());
  }
  if (spec.min && spec.max) return (*spec.min + *spec.max).count() / 2;
  return spec.mean.value_or(spec.scale.value_or(Duration{})).count();
}

double faults_per_hour(const FailureSpec& mode) {
  const double between = mode.lifetime
                             ? rough_hours(*mode.lifetime)
                             : mode.mtbf.value_or(mode.every.value_or(Duration{})).count();
  return between > 0 ? 1 / between
                     : mode.fit.value_or(0) / 1e9 + mode.afr.value_or(0) / hours_per_year;
}

}  // namespace

double rough_share_in_repair(const Scenario& scenario) {
  double staged = 0;
  for (const std::optional<StageSpec>& stage : scenario.repair.stages) {
    if (stage) staged += stage->chance * rough_hours(stage->time);
  }
  double load = 0;
  for (const FailureSpec& mode : scenario.failures) {
    if (mode.unit != Unit::gpu && mode.unit != Unit::node) continue;
    const auto units =
        static_cast<double>(mode.unit == Unit::gpu ? scenario.cluster.gpus_per_node : 1);
    load += units * faults_per_hour(mode) *
            (mode.staged ? staged : rough_hours(mode.repair.value_or(Duration{})));
    if (!mode.log || !scenario.replay) continue;
    for (const LoggedFault& fault : *mode.log) {
      load += fault.repair.count() /
              (scenario.replay->span.count() * static_cast<double>(scenario.replay->nodes));
    }
  }
  load *= scenario.repair.factor.value_or(1);
  if (const auto& lemons = scenario.lemons) load *= 1 + lemons->fraction * (lemons->factor - 1);
  if (const auto& weeks = scenario.bad_weeks; weeks && weeks->lasts > Duration{}) {
    load *= 1 + (weeks->factor - 1) * (weeks->lasts / (weeks->every + weeks->lasts));
  }
  return load > 0 ? 1 - 1 / (1 + load) : 0;
}

}  // namespace faultline
