#include "faultline/runner/experiment.hpp"

namespace faultline {

TrajectorySampler::TrajectorySampler(const Scenario& scenario, const Model& model,
                                     const Measures& measures)
    : measures_(measures), seed_(static_cast<std::uint64_t>(scenario.run.seed)) {
  for (const Measure& measure : measures) {
    if (measure.second_pass && !second_pass_) second_pass_ = (*measure.second_pass)();
  }
  if (model.has_prior) {
    draws_.emplace(scenario, model);
  } else {
    simulator_ = &exact_.emplace(model);
  }
}

const Outcome* TrajectorySampler::simulate(TrajectoryKey key, const std::atomic<bool>& cancelled) {
  if (const std::uint64_t draw = fixed_draw_.value_or(key.index); draws_ && draw_ != draw) {
    draw_ = draw;
    simulator_ = &draws_->draw({key.seed, draw}).simulator();
  }
  const Outcome* outcome = simulator_->run(key, cancelled);
  if (outcome == nullptr || !second_pass_) return outcome;
  const std::optional<double> weighted_miss = second_pass_(key, cancelled);
  if (!weighted_miss) return nullptr;
  after_second_pass_ = *outcome;
  after_second_pass_.weighted_miss = *weighted_miss;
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
