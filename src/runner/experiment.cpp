#include "faultline/runner/experiment.hpp"

#include <algorithm>

namespace faultline {

TrajectorySampler::TrajectorySampler(const Scenario& scenario, const Model& model,
                                     const Measures& measures)
    : measures_(measures), seed_(static_cast<std::uint64_t>(scenario.run.seed)) {
  for (const Measure& measure : measures) {
    if (measure.look && std::ranges::count(factories_, measure.look) == 0) {
      factories_.push_back(measure.look);
    }
  }
  if (model.has_prior) {
    draws_.emplace(scenario, model);
  } else {
    simulator_ = &exact_.emplace(model);
    make_second_passes(scenario, model);
  }
}

void TrajectorySampler::make_second_passes(const Scenario& scenario, const Model& model) {
  second_passes_.clear();
  for (const auto& factory : factories_) second_passes_.push_back((*factory)(scenario, model));
}

const Outcome* TrajectorySampler::simulate(TrajectoryKey key, const std::atomic<bool>& cancelled) {
  if (const std::uint64_t draw = fixed_draw_.value_or(key.index); draws_ && draw_ != draw) {
    draw_ = draw;
    VariableModel& drawn = draws_->draw({key.seed, draw});
    simulator_ = &drawn.simulator();
    make_second_passes(drawn.scenario(), drawn.model());
  }
  const Outcome* outcome = simulator_->run(key, cancelled);
  if (outcome == nullptr || second_passes_.empty()) return outcome;
  after_second_pass_ = *outcome;
  for (SecondPass& pass : second_passes_) {
    if (!pass(key, cancelled, after_second_pass_.second_pass)) return nullptr;
  }
  return &after_second_pass_;
}

bool TrajectorySampler::sample(std::uint64_t trajectory, std::span<double> row,
                               std::span<std::int64_t> counters,
                               const std::atomic<bool>& cancelled) {
  const Outcome* outcome = simulate({seed_, trajectory}, cancelled);
  if (outcome == nullptr) return false;
  fill_row(measures_, *outcome, row, details_);
  for (std::size_t i = 0; i < counters.size(); ++i) counters[i] += outcome->outage_steps[i];
  return true;
}

Experiment experiment_for(const Scenario& scenario, const Model& model, const Measures& measures) {
  return {
      .empty_tally = empty_tally(model, measures),
      .kept_columns = scenario.run.samples ? sample_columns(measures) : std::vector<std::size_t>{},
      .make_sampler = [&] {
        return std::make_unique<TrajectorySampler>(scenario, model, measures);
      }};
}

}  // namespace faultline
