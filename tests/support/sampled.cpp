#include "support/sampled.hpp"

#include <stdexcept>

#include "faultline/runner/experiment.hpp"

namespace faultline::test {

Sampled::Sampled(const std::string& toml, std::uint64_t trajectories,
                 const std::vector<Override>& overrides)
    : scenario(parse_scenario(toml, overrides)),
      model(resolve(scenario)),
      measures(measures_of(scenario, model)),
      tally(empty_tally(model, measures)) {
  const auto sampler = experiment_for(scenario, model, measures).make_sampler();
  const std::atomic<bool> cancelled = false;
  std::vector<double> row(measures.size());
  const RowDetails no_details;
  for (std::uint64_t index = 0; index < trajectories; ++index) {
    sampler->sample(index, row, tally.counters, cancelled);
    const RowDetails* details = sampler->details();
    tally.add_row(index, row, details != nullptr ? *details : no_details);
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
