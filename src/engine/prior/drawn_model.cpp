#include "faultline/engine/drawn_model.hpp"

#include <algorithm>
#include <stdexcept>

#include "engine/prior/prior_draws.hpp"

namespace faultline {
namespace {

std::vector<std::string> uncertain_keys(const Scenario& scenario) {
  std::vector<std::string> keys;
  keys.reserve(scenario.planning.priors.size());
  for (const PriorSpec& prior : scenario.planning.priors) keys.push_back(prior.key);
  return keys;
}

}  // namespace

DrawnModel::DrawnModel(const Scenario& scenario, const Model& planned)
    : model_(scenario, planned, uncertain_keys(scenario)),
      draws_(std::make_unique<PriorDraws>(scenario.planning.priors, model_.variables())),
      values_(scenario.planning.priors.size()) {
  find_safe_values();
}

DrawnModel::~DrawnModel() = default;

void DrawnModel::find_safe_values() {
  constexpr double far = 4.5;  // in standard deviations
  const std::span<const Variable> variables = model_.variables();
  // A check of a count may be for divisibility, which its two ends say nothing about.
  if (std::ranges::any_of(variables, &Variable::is_whole)) return;
  for (std::size_t index = 0; index < variables.size(); ++index) {
    const auto [from, to] =
        std::minmax({draws_->at(index, -far), draws_->at(index, 0), draws_->at(index, far)});
    const Variable& variable = variables[index];
    safe_.emplace_back(std::max({from, variable.least, 1e-9 * std::min(to, variable.most)}),
                       std::min(to, variable.most));
  }
  // The other checks are monotone, and relate few keys, so some of these corners would fail them.
  const std::size_t corners = variables.size() == 1 ? 2 : 32;
  SmallStream coin(1);
  for (std::size_t corner = 0; corner < corners; ++corner) {
    for (std::size_t index = 0; index < variables.size(); ++index) {
      const bool high = corner < 2 ? corner == 1 : coin() >> 63 == 1;
      values_[index] = high ? safe_[index].second : safe_[index].first;
    }
    if (!model_.allows(values_)) return safe_.clear();
  }
}

VariableModel& DrawnModel::draw(TrajectoryKey key) {
  constexpr std::uint64_t most_attempts = 10'000;
  for (std::uint64_t attempt = 0; attempt < most_attempts; ++attempt) {
    draws_->draw(key, attempt, values_);
    bool is_safe = safe_.size() == values_.size();
    for (std::size_t index = 0; is_safe && index < values_.size(); ++index) {
      is_safe = values_[index] >= safe_[index].first && values_[index] <= safe_[index].second;
    }
    if (model_.set(values_, !is_safe)) return model_;
  }
  throw std::runtime_error("hardly any draw of [prior] makes a valid scenario; narrow its ranges");
}

}  // namespace faultline
