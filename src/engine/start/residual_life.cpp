#include "engine/start/residual_life.hpp"

#include <algorithm>
#include <numeric>

#include "faultline/random/time_in_progress.hpp"

namespace faultline {
namespace {

ResidualLife residual_life_of(const Delay& delay) {
  constexpr std::size_t count = 1024;
  const double mean = mean_of(delay.distribution);
  if (mean == 0) return {};
  TimeInProgress lengths(delay);
  lengths.restart({});
  Stream instants({}, Purpose("instants within tasks"));
  std::vector<double> left(count);
  for (double& time : left) time = lengths.next() * open_uniform(instants.next());
  std::sort(left.begin(), left.end());
  return {std::accumulate(left.begin(), left.end(), 0.0) / count,
          std::min(20 * mean, 1.05 * left[count - count / 256])};
}

}  // namespace

ResidualLives::ResidualLives(const Model& planned) {
  const auto add = [&](const Delay& delay) {
    if (mean_of(delay.distribution) > 0) known_.emplace(delay.purpose.hash(), Known{&delay});
  };
  for (const Mode& mode : planned.cluster.modes) add(mode.repair);
  for (const StagePlan& stage : planned.cluster.stages) add(stage.time);
  if (planned.cluster.relapse) add(*planned.cluster.relapse);
  if (planned.cluster.retirement && planned.cluster.retirement->replace)
    add(*planned.cluster.retirement->replace);
}

ResidualLife ResidualLives::of(const Delay& delay) {
  const auto found = known_.find(delay.purpose.hash());
  if (found == known_.end()) return residual_life_of(delay);
  auto& [planned, residual] = found->second;
  if (!residual) residual = residual_life_of(*planned);
  const double stretch = mean_of(delay.distribution) / mean_of(planned->distribution);
  return {stretch * residual->mean, stretch * residual->reach};
}

}  // namespace faultline
