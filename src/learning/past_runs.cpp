#include "learning/past_runs.hpp"

#include <algorithm>
#include <cmath>

#include "faultline/engine/closed_form.hpp"

namespace faultline::learning {
namespace {

/// Returns a scenario that simulates the past: an endless job that runs for as long as this one
/// has, on a fleet that is younger by that much and whose state is unknown.
Scenario scenario_of_past(Scenario scenario) {
  TodaySpec& today = scenario.today.value();
  scenario.run.horizon = today.elapsed + today.running_time();
  scenario.job.work.reset();
  scenario.job.deadline.reset();
  scenario.sla.reset();
  scenario.planning.priors.clear();
  if (scenario.workload) {
    scenario.workload->tokens.reset();
  } else {
    today.tokens_done.reset();
  }
  today.in_repair.reset();
  today.bad_week.reset();
  for (FailureSpec& mode : scenario.failures) {
    mode.age = std::max(Duration{}, mode.age - today.running_time());
  }
  return scenario;
}

std::vector<std::string> keys_of(const Inputs& inputs) {
  std::vector<std::string> keys;
  for (const Input& input : inputs) keys.push_back(input.key);
  return keys;
}

}  // namespace

PastRuns::PastRuns(const Scenario& scenario, const Inputs& inputs)
    : inputs_(inputs),
      hours_(scenario.today.value().running_time().count()),
      scenario_(scenario_of_past(scenario)),
      planned_(resolve(scenario_)),
      model_(scenario_, planned_, keys_of(inputs)),
      values_(inputs.size()) {
  for (const Input& input : inputs) stated_.push_back(input.stated.value);
}

const Model& PastRuns::set(const std::vector<double>& point) {
  for (std::size_t index = 0; index < inputs_.size(); ++index) {
    values_[index] = inputs_[index].value_at(point[index]);
  }
  if (!model_.set(values_, false)) model_.set(stated_, false);
  return model_.model();
}

const Outcome& PastRuns::run(std::uint64_t history) {
  // The seed is fixed, so that what is learned does not depend on run.seed.
  return model_.simulator().run({Purpose("the past").hash(), history});
}

double PastRuns::work_in(std::uint64_t history) {
  return run(history).ledger[Account::productive] - model_.model().past.work;
}

double PastRuns::work_done() const {
  const TodaySpec& today = model_.scenario().today.value();
  return today.work_by_steps.value_or(today.work_done).count();
}

double PastRuns::reading_error() const {
  const double unsaved = planned_.job.piece < hours_ ? planned_.job.piece / 2 : 0;
  const double rounding = 0.25 + 0.002 * hours_;
  return std::sqrt(rounding * rounding + unsaved * unsaved);
}

std::size_t PastRuns::affordable(std::size_t wanted, std::size_t fewest) const {
  constexpr double budget = 1.5e7;  // in faults of the plain loop, so a few tenths of a second
  const double lead =
      planned_.cluster.steady_start ? planned_.cluster.steady_start->fleet->cluster.warmup : 0;
  const double setting_up =
      100.0 * static_cast<double>(planned_.cluster.modes.size() + inputs_.size());
  const double cost = expected_candidates(planned_, lead + hours_) *
                          (planned_.needs_general_loop || lead > 0 ? 8 : 1) +
                      setting_up;
  const double count = std::min(budget / (1 + cost), static_cast<double>(wanted));
  return std::max(fewest, static_cast<std::size_t>(count));
}

}  // namespace faultline::learning
