#include "engine/jobs/replicas.hpp"

#include <algorithm>

namespace faultline {

Replicas::Replicas(const ElasticPlan& plan, std::size_t modes, Allocation& nodes, EventLog& log)
    : plan_(plan),
      nodes_(nodes),
      log_(log),
      returning_by_mode_(plan.policy == Elasticity::replica_local ? modes : 0) {}

void Replicas::restart() {
  if (plan_.policy != Elasticity::replica_local) return;
  down_.clear();
  returning_by_mode_.restart();
  changed_.clear();
  returns_.clear();
  awaiting_spares_.clear();
  latest_reload_ = 0;
}

void Replicas::hit(const Fault& fault, double found, double reload) {
  latest_reload_ = reload;
  hit_.clear();
  nodes_.list_replicas_in(fault, hit_);
  for (const std::uint32_t replica : hit_) {
    Down& down = stop(replica, fault.mode);
    down.found = std::max(down.found, found);
    down.reload = reload;
    if (changed_.empty() || changed_.back() != replica) changed_.push_back(replica);
  }
}

void Replicas::reseat(double now) {
  nodes_.update_replicas(changed_);
  // A node back from repair may have taken the place of a slow spare.
  while (!awaiting_spares_.empty() &&
         awaiting_spares_.rbegin()->first > std::max(now, nodes_.ready_at())) {
    changed_.push_back(awaiting_spares_.extract(std::prev(awaiting_spares_.end())).value().second);
  }
  for (const std::uint32_t replica : changed_) {
    Down& down = stop(replica, std::nullopt);
    if (nodes_.replica_is_whole(replica)) plan_return(replica, down, now);
  }
  changed_.clear();
}

void Replicas::revive_whole() {
  while (!returns_.empty()) revive_first();
}

void Replicas::welcome_back(double now) {
  while (next_return() <= now) log_.note(now, EventKind::rejoins, revive_first());
}

std::optional<std::uint32_t> Replicas::blame() {
  if (down_.empty()) return std::nullopt;
  const auto mode = nodes_.draw_blame(returning_by_mode_, down_.size() - returns_.size());
  return mode ? mode : nodes_.draw_blame_for_nodes_out();
}

Replicas::Down& Replicas::stop(std::uint32_t replica, std::optional<std::uint32_t> mode) {
  Down& down =
      down_.try_emplace(replica, Down{.mode = mode, .reload = latest_reload_}).first->second;
  cancel_return(replica, down);
  return down;
}

void Replicas::cancel_return(std::uint32_t replica, Down& down) {
  if (down.back == never) return;
  returns_.erase({std::exchange(down.back, never), replica});
  awaiting_spares_.erase({down.has_nodes, replica});
  if (down.mode) returning_by_mode_.add(*down.mode, -1);
}

void Replicas::plan_return(std::uint32_t replica, Down& down, double now) {
  down.has_nodes = std::max(now, nodes_.ready_at());
  down.back = std::max(down.has_nodes, down.found) + down.reload;
  returns_.emplace(down.back, replica);
  if (down.mode) returning_by_mode_.add(*down.mode, 1);
  if (down.has_nodes > now) awaiting_spares_.emplace(down.has_nodes, replica);
}

std::uint32_t Replicas::revive_first() {
  const std::uint32_t replica = returns_.begin()->second;
  cancel_return(replica, down_.extract(replica).mapped());
  return replica;
}

}  // namespace faultline
