#include "engine/fleet/spare_pools.hpp"

#include <algorithm>
#include <utility>

namespace faultline {

SparePools::SparePools(const Model& model, EventLog& log)
    : plan_(model.job.pools),
      log_(log),
      cold_delays_(plan_.cold_delay),
      borrow_delays_(plan_.borrow_delay),
      lenders_out_(plan_.borrowed > 0 ? model.cluster.nodes : 0) {}

void SparePools::restart(TrajectoryKey key) {
  static constexpr Purpose purpose("owners of spares that fail");
  cold_delays_.restart(key);
  borrow_delays_.restart(key);
  if (plan_.borrowed > 0) owners_ = Stream(key, purpose);
  lendable_ = plan_.borrowed;
  lenders_out_.forget();
  warming_.clear();
  bridging_.clear();
  arrivals_.clear();
}

void SparePools::lose_spare(std::uint32_t node, std::uint32_t spares) {
  if (lendable_ > 0 && choose(owners_.next(), spares).index < lendable_) lose_lenders(node);
}

void SparePools::lose_lenders(std::uint32_t node) {
  if (lendable_ == 0) return;
  lenders_out(node) = true;
  --lendable_;
}

bool SparePools::regain(std::uint32_t node) {
  if (!is_lenders(node)) return true;
  lenders_out(node) = false;
  ++lendable_;
  return false;
}

void SparePools::take(std::uint32_t node, std::uint32_t spares, double now) {
  double ready = now;
  if (spares <= lendable_) {
    log_.note(now, EventKind::borrowed, node);
    ready += borrow_delays_.next();
  } else if (plan_.cold > 0) {
    ready = bridge_with_loan(node, take_own(node, spares - lendable_, now), now);
  }
  if (ready <= now) return;
  arrivals_.drop_those_ready_by(now);
  arrivals_.insert({ready, node});
}

bool SparePools::overtake(std::uint32_t spares, double now) {
  const bool awaited = !arrivals_.empty() && ready_at() > now;
  const bool was_loan = spares <= lendable_;
  if (awaited && !was_loan && plan_.warm > 0 && plan_.cold > 0) warming_.insert({ready_at()});
  if (awaited) arrivals_.pop_back();
  if (spares > lendable_ + plan_.warm && !warming_.empty()) warming_.pop_back();
  return awaited;
}

/// A cold spare begins to warm up whenever a warm one is taken.
double SparePools::take_own(std::uint32_t node, std::uint32_t own, double now) {
  warming_.drop_those_ready_by(now);
  double ready = now;
  if (std::min(own, plan_.warm) <= warming_.size()) {
    log_.note(now, EventKind::cold_spare, node);
    if (plan_.warm == 0) return now + cold_delays_.next();
    ready = warming_.pop_front().ready;
  }
  if (own > plan_.warm) warming_.insert({now + cold_delays_.next()});
  return ready;
}

/// The loan lasts until the cold spare is up.
double SparePools::bridge_with_loan(std::uint32_t node, double ready, double now) {
  if (!plan_.borrows_while_cold || ready <= now) return ready;
  while (bridging_.next_time() <= now) bridging_.pop();
  if (bridging_.size() >= lendable_) return ready;
  const double lent = now + borrow_delays_.next();
  if (lent >= ready) return ready;
  log_.note(now, EventKind::borrowed, node);
  log_.totals.borrowed_node_hours += ready - now;
  bridging_.push(ready);
  return lent;
}

}  // namespace faultline
