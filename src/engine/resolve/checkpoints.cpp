#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/resolve/parts.hpp"
#include "faultline/engine/closed_form.hpp"

namespace faultline {
namespace {

Extent survived_with(Copy copy) {
  constexpr std::array extents{Extent::none, Extent::node, Extent::rack, Extent::pod};
  return extents.at(static_cast<std::size_t>(copy));
}

/// Of the faults that only the file system survives.
double rate_past_the_tiers(const Model& model) {
  double rate = 0;
  for (const Mode& mode : model.modes) {
    const auto saves = [&](const TierPlan& tier) { return mode.extent <= tier.survives; };
    if (mode.effect.taints) {
      rate += rate_in_job(model, mode) * mode.found;
    } else if (std::none_of(model.tiers.begin(), model.tiers.end(), saves)) {
      rate += job_fault_rate(model, mode);
    }
  }
  return rate;
}

void plan_file_system(const CheckpointSpec& checkpoint, double fault_rate, WorkPlan& plan) {
  const double cost = checkpoint.cost.count();
  const double persist = checkpoint.persist.value_or(Duration{}).count();
  const auto* rule = std::get_if<CheckpointRule>(&checkpoint.interval);
  const bool optimal = rule != nullptr && *rule == CheckpointRule::optimal;
  if (rule == nullptr || (optimal && cost + persist > 0 && fault_rate > 0)) {
    plan.interval = optimal ? std::max(persist, optimal_interval(fault_rate, cost))
                            : std::get<Duration>(checkpoint.interval).count();
    plan.cost = cost;
  } else {
    plan.continuous = *rule == CheckpointRule::continuous || (optimal && cost + persist == 0);
  }
}

/// Makes `interval` a whole number of turns of the tier before, and long enough to persist in.
void add_tier(TierPlan tier, double interval, Model& model) {
  if (model.tiers.empty()) {
    model.piece = interval;
    tier.every = interval < WorkPlan::endless ? 1 : 0;
  } else if (interval < WorkPlan::endless) {
    const double turn = model.tiers.back().every * model.piece;
    tier.every =
        model.tiers.back().every *
        std::max({1.0, std::round(interval / turn), std::ceil(tier.persist / turn * (1 - slack))});
  }
  model.tiers.push_back(std::move(tier));
}

}  // namespace

double pieces_of(double work, double interval) {
  return std::max(1.0, std::ceil(work / interval * (1 - slack)));
}

void resolve_checkpoints(const Scenario& scenario, Model& model) {
  const CheckpointSpec& checkpoint = scenario.checkpoint;
  for (std::size_t index = 0; index < checkpoint.tiers.size(); ++index) {
    if (const std::optional<TierSpec>& spec = checkpoint.tiers[index]) {
      const auto tier = static_cast<Tier>(index);
      add_tier({tier, 0, spec->cost.count(), spec->persist.count(),
                delay_of(spec->load, fmt::format("checkpoint.{}.load", name_of(tier))),
                survived_with(spec->copy)},
               spec->interval.count(), model);
      model.steady_pace *= spec->slowdown;
    }
  }
  WorkPlan& plan = model.plan;
  plan_file_system(checkpoint, rate_past_the_tiers(model), plan);
  const double persist = checkpoint.persist.value_or(Duration{}).count();
  add_tier({Tier::file_system, 0, plan.cost, persist,
            delay_of(checkpoint.load.value_or(Duration{}), "checkpoint.load"), Extent::cluster},
           plan.interval, model);
  if (plan.interval < WorkPlan::endless) {
    plan.interval = model.tiers.back().every * model.piece;
    plan.pieces = pieces_of(plan.work, plan.interval);
  }
  model.steady_pace *= checkpoint.slowdown.value_or(1);
  model.drain_cost = plan.continuous ? 0 : checkpoint.cost.count() + persist;
  if (checkpoint.keep) model.checkpoints_kept = static_cast<double>(*checkpoint.keep);
  model.managed |=
      model.tiers.size() > 1 || persist > 0 || checkpoint.load || model.steady_pace > 1;
}

}  // namespace faultline
