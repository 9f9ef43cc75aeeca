#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/intervals/search.hpp"
#include "engine/resolve/parts.hpp"
#include "faultline/engine/closed_form.hpp"

namespace faultline {
namespace {

BlastRadius survived_with(Copy copy) {
  constexpr std::array extents{BlastRadius::none, BlastRadius::node, BlastRadius::rack,
                               BlastRadius::pod};
  return extents.at(static_cast<std::size_t>(copy));
}

/// The rate of the faults that only the file system survives.
double rate_past_the_tiers(const Model& model) {
  double rate = 0;
  for (const Mode& mode : model.cluster.modes) {
    const auto saves = [&](const TierPlan& tier) { return mode.blast_radius <= tier.survives; };
    if (mode.effect.taints) {
      rate += rate_in_job(model, mode) * mode.found;
    } else if (std::none_of(model.job.tiers.begin(), model.job.tiers.end() - 1, saves)) {
      rate += job_fault_rate(model, mode);
    }
  }
  return rate;
}

bool has_rule(const CheckpointSpec& checkpoint, CheckpointRule wanted) {
  const auto* rule = std::get_if<CheckpointRule>(&checkpoint.interval);
  return rule != nullptr && *rule == wanted;
}

void add_faster_tier(Tier tier, const TierSpec& spec, Model& model) {
  model.job.interval_choice.optimal[model.job.tiers.size()] =
      std::holds_alternative<Optimal>(spec.interval);
  model.job.tiers.push_back(
      {.tier = tier,
       .cost = spec.cost.count(),
       .persist = spec.persist.count(),
       .load = delay_of(spec.load, fmt::format("checkpoint.{}.load", name_of(tier))),
       .survives = survived_with(spec.copy)});
  model.job.steady_pace *= spec.slowdown;
}

void add_file_system(const CheckpointSpec& checkpoint, Model& model) {
  static constexpr Purpose load("checkpoint.load");
  const double cost = checkpoint.cost.count();
  const double persist = checkpoint.persist.value_or(Duration{}).count();
  const bool optimal = has_rule(checkpoint, CheckpointRule::optimal);
  WorkPlan& plan = model.job.plan;
  plan.continuous =
      has_rule(checkpoint, CheckpointRule::continuous) || (optimal && cost + persist == 0);
  if (!plan.continuous && !has_rule(checkpoint, CheckpointRule::none)) plan.cost = cost;
  model.job.interval_choice.optimal[model.job.tiers.size()] = optimal;
  model.job.tiers.push_back({.tier = Tier::file_system,
                             .cost = plan.cost,
                             .persist = persist,
                             .load = delay_of(checkpoint.load.value_or(Duration{}), load),
                             .survives = BlastRadius::cluster});
  model.job.steady_pace *= checkpoint.slowdown.value_or(1);
  model.job.drain_cost = plan.continuous ? 0 : cost + persist;
  if (checkpoint.keep) model.job.checkpoints_kept = static_cast<double>(*checkpoint.keep);
  model.needs_general_loop |=
      model.job.tiers.size() > 1 || persist > 0 || checkpoint.load || model.job.steady_pace > 1;
}

/// The file system's interval: as stated, or by the closed form for the faults that need it.
double file_system_interval(const CheckpointSpec& checkpoint, const Model& model) {
  if (const auto* stated = std::get_if<Duration>(&checkpoint.interval)) return stated->count();
  const double rate = rate_past_the_tiers(model);
  if (!has_rule(checkpoint, CheckpointRule::optimal) || model.job.plan.continuous || rate == 0) {
    return WorkPlan::endless;
  }
  return std::max(model.job.tiers.back().persist, optimal_interval(rate, model.job.plan.cost));
}

void lay_out_as_planned(intervals::Intervals given, const CheckpointSpec& checkpoint,
                        const Model& planned, Model& model) {
  const auto* stated = std::get_if<Duration>(&checkpoint.interval);
  given[model.job.tiers.size() - 1] = stated != nullptr ? stated->count() : WorkPlan::endless;
  for (std::size_t tier = 0; tier < model.job.tiers.size(); ++tier) {
    if (!planned.job.interval_choice.optimal[tier]) continue;
    const double every = planned.job.tiers[tier].every;
    given[tier] = every > 0 ? every * planned.job.piece : WorkPlan::endless;
  }
  intervals::lay_out(given, model);
}

}  // namespace

double pieces_of(double work, double interval) {
  return std::max(1.0, std::ceil(work / interval * (1 - slack)));
}

void resolve_checkpoints(const Scenario& scenario, const Model* planned, Model& model,
                         bool searches) {
  const CheckpointSpec& checkpoint = scenario.checkpoint;
  intervals::Intervals given{};
  for (std::size_t index = 0; index < checkpoint.tiers.size(); ++index) {
    if (const std::optional<TierSpec>& spec = checkpoint.tiers[index]) {
      const auto* stated = std::get_if<Duration>(&spec->interval);
      given[model.job.tiers.size()] =
          stated != nullptr ? stated->count() : intervals::Choices::shortest;
      add_faster_tier(static_cast<Tier>(index), *spec, model);
    }
  }
  add_file_system(checkpoint, model);
  if (planned != nullptr && planned->job.plan.continuous == model.job.plan.continuous) {
    return lay_out_as_planned(given, checkpoint, *planned, model);
  }
  given[model.job.tiers.size() - 1] = file_system_interval(checkpoint, model);
  intervals::lay_out(given, model);

  IntervalChoice& choice = model.job.interval_choice;
  if (!searches || planned != nullptr || model.job.plan.continuous ||
      choice.optimal == IntervalChoice{}.optimal)
    return;
  const double by_closed_form = model.job.plan.interval;
  intervals::lay_out(intervals::best_intervals(model, given), model);
  choice.departs_from_closed_form = model.job.plan.interval != by_closed_form;
}

}  // namespace faultline
