#include "planning/paid_past.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "faultline/learning/learn.hpp"
#include "faultline/measures/remaining.hpp"
#include "faultline/scenario/variable_scenario.hpp"
#include "scenario/work_done.hpp"

namespace faultline::planning {
namespace {

std::int64_t own_nodes(const Scenario& scenario) {
  const std::int64_t borrowed = scenario.spares ? scenario.spares->borrowed : 0;
  return std::max<std::int64_t>(
      scenario.is_shared() ? scenario.job.nodes : scenario.cluster.nodes - borrowed, 1);
}

std::int64_t own_crews(const Scenario& scenario) {
  return static_cast<std::int64_t>(scenario.repair.limited_crews());
}

bool is_same(std::optional<double> one, std::optional<double> other) {
  constexpr double rounding = 1e-12;
  return one && other && std::abs(*one - *other) <= rounding * std::abs(*other);
}

/// A range says where the draws of its key lie, whatever value the scenario states.
Scenario at_medians_of_prices(const Scenario& scenario) {
  VariableScenario changed(scenario);
  for (const PriorSpec& prior : scenario.planning.priors) {
    const bool is_billed = prior.key.starts_with("cost.") || prior.key.starts_with("power.");
    if (!is_billed || !prior.low || !prior.high || prior.low->value <= 0) continue;
    if (const std::optional<Variable> key = changed.variable(prior.key)) {
      key->set(std::sqrt(prior.low->value * prior.high->value));
    }
  }
  return changed.scenario();
}

/// The bill of `original`, as an amount that the draws of `changed` scale to the same past.
SpentSpec bill_for(Scenario changed, const Scenario& original) {
  changed.today.value().spent.reset();
  const SpentSpec stated = spent_until_today(changed);
  const SpentSpec drawn = spent_until_today(at_medians_of_prices(changed));
  SpentSpec bill = spent_until_today(at_medians_of_prices(original));
  for (const SpentAmount& amount : spent_amounts) {
    const auto member = amount.member;
    if (bill.*member && stated.*member && drawn.*member > 0) {
      *(bill.*member) *= *(stated.*member) / *(drawn.*member);
    }
  }
  return bill;
}

}  // namespace

bool moves_today(std::string_view key) {
  constexpr std::array counts{"today.paused", "today.failures", "today.interruptions"};
  return tells_of_past(key) &&
         std::ranges::none_of(counts, [&](const char* start) { return key.starts_with(start); });
}

bool keeps_past(std::string_view key) {
  constexpr std::array keys{"today.paid_", "today.spent.", "today.past_"};
  return std::ranges::any_of(keys, [&](const char* start) { return key.starts_with(start); });
}

std::vector<std::string> speed_of_past(const Scenario& scenario) {
  const std::optional<JobSpeed> speed = speed_of_job(scenario);
  if (!speed) return {};
  const TodaySpec& today = scenario.today.value();
  std::vector settings{fmt::format("today.past_tokens_per_second={}", speed->tokens_per_second),
                       fmt::format("today.past_pace={}", today.past_pace.value_or(1))};
  if (today.steps_done) {
    settings.push_back(fmt::format("today.past_tokens_per_step={}",
                                   today.past_tokens_per_step.value_or(speed->tokens_per_step)));
  }
  return settings;
}

std::vector<std::string> bill_of_past(const Scenario& scenario) {
  const TodaySpec& today = scenario.today.value();
  std::vector settings{
      fmt::format("today.paid_nodes={}", today.paid_nodes.value_or(own_nodes(scenario))),
      fmt::format("today.paid_crews={}", today.paid_crews.value_or(own_crews(scenario)))};
  const SpentSpec spent = spent_until_today(scenario);
  for (const SpentAmount& amount : spent_amounts) {
    if (const std::optional<double> value = spent.*amount.member) {
      settings.push_back(fmt::format("today.spent.{}={}", amount.name, *value));
    }
  }
  if (spent.paid_until) {
    settings.push_back(fmt::format("today.spent.paid_until=\"{}\"", exact_text(*spent.paid_until)));
  }
  return settings;
}

// A key whose default is right stays unset, so that a stored comparison still resumes.
void inherit_paid_past(Scenario& changed, const Scenario& original) {
  const std::int64_t nodes = original.today.value().paid_nodes.value_or(own_nodes(original));
  const std::int64_t crews = original.today->paid_crews.value_or(own_crews(original));
  TodaySpec& today = changed.today.value();
  if (!today.paid_nodes && own_nodes(changed) != nodes) today.paid_nodes = nodes;
  if (!today.paid_crews && own_crews(changed) != crews) today.paid_crews = crews;
  if (changed.cost || changed.needs_power()) {
    const SpentSpec spent = bill_for(changed, original);
    SpentSpec& own = today.spent ? *today.spent : today.spent.emplace();
    for (const SpentAmount& amount : spent_amounts) {
      if (!(own.*amount.member)) own.*amount.member = spent.*amount.member;
    }
    if (!own.paid_until) own.paid_until = spent.paid_until;
  }
  drop_repeated_bill(changed);
}

void drop_repeated_bill(Scenario& scenario) {
  if (!scenario.today || !scenario.today->spent) return;
  const SpentSpec stated = *std::exchange(scenario.today->spent, std::nullopt);
  const SpentSpec own = spent_until_today(scenario);
  const auto repeats = [&](const SpentAmount& amount) {
    return !(stated.*amount.member) || is_same(stated.*amount.member, own.*amount.member);
  };
  const bool has_same_term =
      !stated.paid_until ||
      (own.paid_until && is_same(stated.paid_until->count(), own.paid_until->count()));
  if (!has_same_term || !std::ranges::all_of(spent_amounts, repeats))
    scenario.today->spent = stated;
}

}  // namespace faultline::planning
