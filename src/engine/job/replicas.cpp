#include "engine/job/replicas.hpp"

namespace faultline {

Replicas::Replicas(const Model& model, ManagedFleet& fleet, Logbook& log)
    : plan_(model.elastic),
      fleet_(fleet),
      log_(log),
      seats_(plan_.policy == Elasticity::replica_local ? model.nodes : 0) {}

void Replicas::restart() {
  seats_.forget();
  empty_seats_.clear();
  down_.clear();
  latest_reload_ = 0;
  next_return_ = never;
}

void Replicas::hit(const Fault& fault, double found, double reload) {
  latest_reload_ = reload;
  fleet_.for_each_held(fault, [&](std::uint32_t node) {
    Down& down = stop(seat_of(node));
    down.found = std::max(down.found, found);
    down.reload = reload;
  });
  look_ahead();
}

void Replicas::reseat(double now) {
  fleet_.hand_in_moves([&](std::uint32_t node, bool joined) {
    if (joined) {
      --stop(seat_of(node) = empty_seats_.pop()).empty_seats;
    } else {
      empty_seats_.push(seat_of(node));
      ++stop(seat_of(node)).empty_seats;
    }
  });
  for (Down& down : down_) {
    if (down.empty_seats > 0 || down.back < never) continue;
    down.back = std::max({now, down.found, fleet_.ready_at()}) + down.reload;
  }
  look_ahead();
}

void Replicas::revive_whole() {
  std::erase_if(down_, [](const Down& down) { return down.empty_seats == 0; });
  look_ahead();
}

void Replicas::welcome_back(double now) {
  std::erase_if(down_, [&](const Down& down) {
    if (down.back <= now) log_.note(now, Happening::rejoins, down.replica);
    return down.back <= now;
  });
  look_ahead();
}

Replicas::Down& Replicas::stop(std::uint32_t seat) {
  const std::uint32_t replica =
      plan_.scattered ? seat % plan_.replicas : seat / plan_.replica_nodes;
  for (Down& down : down_) {
    if (down.replica != replica) continue;
    down.back = never;
    return down;
  }
  return down_.emplace_back(Down{replica, 0, 0, latest_reload_, never});
}

void Replicas::look_ahead() {
  next_return_ = never;
  for (const Down& down : down_) next_return_ = std::min(next_return_, down.back);
}

}  // namespace faultline
