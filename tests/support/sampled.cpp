#include "support/sampled.hpp"

#include <stdexcept>

#include "faultline/runner/experiment.hpp"

namespace faultline::test {

Sampled::Sampled(const std::string& toml, std::uint64_t trajectories,
                 const std::vector<Override>& overrides)
    : scenario(parse_scenario(toml, overrides)),
      model(resolve(scenario)),
      measures(measures_of(model)),
      tally(empty_tally(model, measures)) {
  const auto sampler = experiment_for(scenario, model, measures).make_sampler();
  const std::atomic<bool> cancelled = false;
  std::vector<double> row(measures.size());
  for (; tally.trajectories < trajectories; ++tally.trajectories) {
    sampler->sample(tally.trajectories, row, tally.counters, cancelled);
    for (std::size_t i = 0; i < row.size(); ++i)
      tally.columns[i].add({&row[i], 1}, tally.trajectories);
  }
  summary = summarise(model, measures, tally);
}

Curve Sampled::curve(const std::string& name) const {
  for (const Curve& each : curves_of(model, measures, tally)) {
    if (each.name == name) return each;
  }
  throw std::out_of_range(name);
}

}  // namespace faultline::test
