#include "engine/services/stage.hpp"

namespace faultline {

void ServiceStage::restart() {
  counts_.clear();
  fill_.restart();
  backlog_.clear();
  sums_are_stale_ = true;
}

void ServiceStage::change(const ReplicaCondition& from, const ReplicaCondition& to) {
  sums_are_stale_ = true;
  if (from.state != ReplicaCondition::State::absent) {
    const auto count = std::ranges::find(counts_, from, &Count::condition);
    if (--count->replicas == 0) counts_.erase(count);
  }
  if (to.state == ReplicaCondition::State::absent) return;
  const auto count = std::ranges::find(counts_, to, &Count::condition);
  ++(count != counts_.end() ? *count : counts_.emplace_back(to, 0U)).replicas;
}

void ServiceStage::add_up_counts() {
  sums_are_stale_ = false;
  wanted_ = answering_ = undetected_ = 0;
  speed_ = 0;
  for (const auto& [condition, replicas] : counts_) {
    wanted_ += replicas;
    if (condition.state == ReplicaCondition::State::undetected) undetected_ += replicas;
    if (!condition.answers()) continue;
    answering_ += replicas;
    speed_ += replicas / condition.slowdown;
  }
}

const ServiceStage::Passage& ServiceStage::plan(double now, double inflow, double demand,
                                                const ServiceStage* draining) {
  const bool replicas_changed = sums_are_stale_;
  if (replicas_changed) add_up_counts();
  causes_.clear();
  const double lost = undetected_ > 0 ? 1.0 * undetected_ / (undetected_ + answering_) : 0;
  const double offered = inflow * (1 - lost);
  passage_ = {.capacity = speed_ * model_.replica_capacity(), .failed = inflow * lost, .flow = {}};
  const bool fills = is_filling(now, offered, replicas_changed);
  passage_.flow = fills ? Backlog::Flow{.answered = offered, .until = fill_.on_time_until()}
                        : backlog_.plan(now, offered, passage_.capacity);
  passage_.answered_share = inflow > passage_.flow.answered ? passage_.flow.answered / inflow : 1;
  for (std::size_t i = 0; undetected_ > 0 && i < counts_.size(); ++i) {
    if (counts_[i].condition.state != ReplicaCondition::State::undetected) continue;
    causes_.push_back({counts_[i].condition.cause, lost * counts_[i].replicas / undetected_});
  }

  double late = 1;
  if (fills) {
    late = late_share(speed_ * fill_.former_rate(), 1 - lost);
    if (late > 0) blame_lateness(late, demand);
  } else if (answering_ == 0 || is_overload(offered, passage_.capacity)) {
    if (draining != nullptr && !is_overload(demand, passage_.capacity)) {
      causes_of_lateness_ = draining->causes_of_lateness_;
    } else {
      blame_lateness(late, demand);
    }
  } else if (!backlog_.empty()) {
    passage_.behind_backlog = 1 - lost;
  } else {
    late = late_share(offered, 1 - lost);
    if (late > 0) blame_lateness(late, demand);
  }
  for (std::size_t i = 0; late > 0 && i < causes_of_lateness_.size(); ++i) {
    causes_.push_back(
        {causes_of_lateness_[i].cause, (1 - lost) * late * causes_of_lateness_[i].share});
  }
  passage_.missed = std::min(1.0, lost + (1 - lost) * late + passage_.corrupt);
  return passage_;
}

bool ServiceStage::is_filling(double now, double offered, bool replicas_changed) {
  if (model_.token_slope == 0) return false;
  fill_.set_rate(now, answering_ > 0 ? offered / speed_ : 0, replicas_changed);
  return now < fill_.on_time_until() && backlog_.empty();
}

ServiceStage::Streams ServiceStage::streams_in_progress(double slowdown) const {
  if (model_.output_tokens == 0 || passage_.flow.answered == 0) return {};
  const double rate = passage_.flow.answered / speed_;
  const double in_use = model_.in_use_at(rate);
  return {.answers = in_use, .hours = in_use / rate * slowdown};
}

/// All replicas are about as full, so each answers in proportion to its speed. This also books the
/// wrong answers, for which it needs the share of requests that has `reached` the queue.
double ServiceStage::late_share(double demand, double reached) {
  double late = 0;
  for (const auto& [condition, replicas] : counts_) {
    if (!condition.answers()) continue;
    const double share = replicas / condition.slowdown / speed_;
    const double own = queue_.late_share({.demand = demand,
                                          .replicas = answering_,
                                          .speed = speed_,
                                          .slowdown = condition.slowdown});
    late += share * own;
    if (condition.state != ReplicaCondition::State::corrupting) continue;
    passage_.corrupt += causes_.emplace_back(condition.cause, reached * share * (1 - own)).share;
  }
  return late;
}

/// What would be late even with all replicas healthy is down to the demand. The rest is shared out
/// by the capacity that each cause takes away.
void ServiceStage::blame_lateness(double late, double demand) {
  std::vector<Share>& causes = causes_of_lateness_;
  causes.clear();
  const double ideal = std::max<double>(wanted_, model_.replicas_for(demand));
  const double lacking = ideal - speed_;
  double inevitable = 1;
  if (lacking > 0 && !is_overload(demand, ideal * model_.replica_capacity())) {
    const double healthy = queue_.late_share(
        {.demand = demand, .replicas = static_cast<std::uint32_t>(ideal), .speed = ideal});
    inevitable = std::min(1.0, healthy / late);
  }
  causes.push_back({missed_by_demand, inevitable});
  if (inevitable == 1) return;
  const double for_each_replica = (1 - inevitable) / lacking;
  causes.push_back({missed_by_scaling, (ideal - wanted_) * for_each_replica});
  for (const auto& [condition, replicas] : counts_) {
    const double lost = condition.answers() ? 1 - 1 / condition.slowdown : 1;
    if (lost > 0) causes.push_back({condition.cause, replicas * lost * for_each_replica});
  }
}

}  // namespace faultline
