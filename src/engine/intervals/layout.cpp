#include "engine/intervals/layout.hpp"

#include <algorithm>
#include <cmath>

#include "faultline/engine/closed_form.hpp"

namespace faultline::intervals {
namespace {

/// The interval as a whole number of `turn`s. Rounding never makes a save wait that had the time to
/// persist.
double turns_in(double interval, double turn, double persist) {
  const double to_persist = interval >= persist ? std::ceil(persist / turn * (1 - slack)) : 1;
  return std::max({1.0, std::round(interval / turn), to_persist});
}

/// The pieces that keep a job's work durable: one a day, or as many as 0.12 points of goodput buy.
/// A job of over a day has at least two.
double pieces_for_durability(double work, const TierPlan& files) {
  if (work <= hours_per_day * (1 + slack)) return 1;
  const double wanted = pieces_of(work, hours_per_day);
  const double affordable = files.cost > 0 ? 1 + std::floor(0.0012 * work / files.cost) : wanted;
  const double persisted = files.persist > 0 ? std::floor(work / files.persist) : wanted;
  return std::max(2.0, std::min({wanted, affordable, persisted}));
}

}  // namespace

void lay_out(const Intervals& intervals, Model& model) {
  model.job.piece = intervals[0];
  double every = 1;
  for (std::size_t index = 0; index < model.job.tiers.size(); ++index) {
    TierPlan& tier = model.job.tiers[index];
    if (intervals[index] >= WorkPlan::endless) {
      every = 0;
    } else if (index > 0) {
      every *= turns_in(intervals[index], every * model.job.piece, tier.persist);
    }
    tier.every = every;
  }
  WorkPlan& plan = model.job.plan;
  plan.interval = every > 0 ? every * model.job.piece : WorkPlan::endless;
  plan.pieces = every > 0 ? pieces_of(plan.work, plan.interval) : 1;
}

double work_in_sight(const Model& model) {
  return std::min(model.job.plan.work, model.horizon / model.job.fault_free_pace());
}

double drain_rate(const Model& model) {
  double rate = 0;
  for (const Mode& mode : model.cluster.modes) {
    if (mode.drains()) rate += rate_in_job(model, mode) * mode.found;
  }
  return rate;
}

Choices::Choices(const Model& model, const Intervals& stated)
    : model_(model), stated_(stated), work_(work_in_sight(model)) {
  if (model.job.interval_choice.optimal[model.job.tiers.size() - 1]) {
    durable_pieces_ = pieces_for_durability(work_, model.job.tiers.back());
  }
  // Frequent drains leave durable checkpoints too.
  must_save_ = work_ > hours_per_week && drain_rate(model) * hours_per_day < 1;
}

Intervals Choices::nearest(Intervals wish, bool even) const {
  const auto& optimal = model_.job.interval_choice.optimal;
  const std::size_t count = model_.job.tiers.size();
  for (std::size_t tier = 0; tier < tier_count; ++tier) {
    wish[tier] = optimal[tier] ? std::min(work_, std::max(shortest, wish[tier])) : stated_[tier];
  }
  // The first stated interval holds, or else the slowest tier's. The others are fitted to it.
  std::size_t anchor = 0;
  while (optimal[anchor] && anchor + 1 < count && wish[anchor + 1] < WorkPlan::endless) ++anchor;
  if (optimal[anchor] && even) wish[anchor] = part_of(work_, wish[anchor], anchor);
  for (std::size_t tier = anchor; tier-- > 0;)
    wish[tier] = part_of(wish[tier + 1], wish[tier], tier);
  for (std::size_t tier = anchor + 1; tier < count && wish[tier] < WorkPlan::endless; ++tier) {
    const double turn = wish[tier - 1];
    wish[tier] = optimal[tier] ? multiple_of(turn, wish[tier], tier, even)
                               : turn * turns_in(wish[tier], turn, model_.job.tiers[tier].persist);
  }
  return wish;
}

double Choices::penalty(const Intervals& choice) const {
  const double interval = choice[model_.job.tiers.size() - 1];
  if (durable_pieces_ == 1 || interval <= std::max(hours_per_day, durable_interval()) * (1 + slack))
    return 0;
  // A longer one can be worth it where `keep` drops the clean checkpoint.
  if (1.5 * interval < work_) return 0.0015;
  return must_save_ ? 1 : 0.0017;
}

double Choices::without_waits(std::size_t tier) const {
  return model_.job.tiers[tier].persist / model_.job.fault_free_pace();
}

double Choices::part_of(double whole, double wish, std::size_t tier) const {
  double parts = std::round(whole / wish);
  if (wish >= without_waits(tier) && whole / parts < without_waits(tier) * (1 - slack)) --parts;
  return whole / std::max(1.0, parts);
}

double Choices::multiple_of(double turn, double wish, std::size_t tier, bool even) const {
  double turns = turns_in(wish, turn, without_waits(tier));
  if (tier + 1 < model_.job.tiers.size() && !model_.job.interval_choice.optimal[tier + 1] &&
      stated_[tier + 1] < WorkPlan::endless) {
    // Between two stated tiers, it may move the slower one's interval by a twentieth.
    const double slower = turns_in(stated_[tier + 1], turn, model_.job.tiers[tier + 1].persist);
    turns = std::ceil(slower / std::max(1.0, std::round(slower / turns)));
    while (turns > 1 && std::abs(std::remainder(slower, turns)) > slower / 20) --turns;
  } else if (even && turns > 2 * work_ / wish) {
    turns = pieces_of(part_of(work_, wish, tier), turn);
  }
  return turns * turn;
}

}  // namespace faultline::intervals
