#include "engine/fleet/replica_layout.hpp"

#include <utility>

namespace faultline {

ReplicaLayout::ReplicaLayout(const Model& model, Placement& placement, Throttling& throttling)
    : plan_(model.job.elastic),
      job_nodes_(plan_.policy == Elasticity::replica_local ? model.job.nodes : 0),
      in_segments_(model.job.domains.segment > 0),
      placement_(placement),
      throttling_(throttling),
      seats_(job_nodes_ > 0 ? model.cluster.nodes : 0),
      nodes_(job_nodes_),
      vacancies_(plan_.replicas),
      last_given_(plan_.replicas) {}

void ReplicaLayout::restart() {
  seats_.forget();
  nodes_.forget();
  vacancies_.forget();
  longest_empty_.clear();
  returned_.clear();
  bench_.clear();
  vacant_.clear();
  last_given_.forget();
  with_guests_.clear();
  home_is_free_.clear();
  incomplete_.clear();
}

std::optional<std::uint32_t> ReplicaLayout::replica_of(std::uint32_t node) {
  const std::uint32_t seat = seat_of(node);
  return seat == none ? std::nullopt : std::optional(plan_.replica_at(seat));
}

void ReplicaLayout::update(const std::vector<Move>& moves, std::vector<std::uint32_t>& down) {
  changed_.swap(down);
  for (const auto& [place, joined] : moves) {
    if (in_segments_) {
      count_vacancy(place, !joined);
    } else if (plan_.keeps_sites) {
      follow_move(place, joined);
    } else if (joined) {
      seat(place, longest_empty_.pop());
    } else {
      longest_empty_.push(seat_of(place));
      vacate(seat_of(place));
    }
  }
  if (plan_.keeps_sites) {
    for (const std::uint32_t node : returned_) note_free(node);
    returned_.clear();
    for (std::size_t i = changed_.size(); i-- > 0;) replace_stand_ins(changed_[i]);
    const auto loose_nodes = [&] {
      return bench_.size() + incomplete_.size() * plan_.replica_nodes - vacant_.size();
    };
    while (!incomplete_.empty() && loose_nodes() >= plan_.replica_nodes) {
      complete(incomplete_.begin()->second);
    }
  }
  changed_.swap(down);
}

void ReplicaLayout::seat(std::uint32_t node, std::uint32_t seat) {
  seat_of(node) = seat;
  node_at(seat) = node;
  count_vacancy(seat, false);
  if (plan_.keeps_sites && node != seat && node < job_nodes_) with_guests_.insert(seat);
}

std::uint32_t ReplicaLayout::vacate(std::uint32_t seat) {
  const std::uint32_t node = std::exchange(node_at(seat), none);
  seat_of(node) = none;
  count_vacancy(seat, true);
  with_guests_.erase(seat);
  home_is_free_.erase(seat);
  return node;
}

void ReplicaLayout::count_vacancy(std::uint32_t seat, bool vacant) {
  const std::uint32_t replica = plan_.replica_at(seat);
  if (changed_.empty() || changed_.back() != replica) changed_.push_back(replica);
  std::uint32_t& count = vacancies(replica);
  const std::uint32_t before = std::exchange(count, vacant ? count + 1 : count - 1);
  if (!plan_.keeps_sites) return;
  incomplete_.erase({before, replica});
  if (count > 0) incomplete_.emplace(count, replica);
  if (vacant) {
    vacant_.insert(seat);
  } else {
    vacant_.erase(seat);
  }
}

void ReplicaLayout::follow_move(std::uint32_t node, bool joined) {
  if (joined) return bench(node);
  if (bench_.erase(node) == 0) vacate(seat_of(node));
}

/// A node whose home seat is empty goes straight there.
void ReplicaLayout::bench(std::uint32_t node) {
  if (vacant_.contains(node)) return seat(node, node);
  bench_.insert(node);
  note_free(node);
}

void ReplicaLayout::note_free(std::uint32_t node) {
  if (node < job_nodes_ && node_at(node) != none && node_at(node) != node)
    home_is_free_.insert(node);
}

void ReplicaLayout::exchange(std::uint32_t held, std::uint32_t spare) {
  placement_.exchange(held, spare);
  throttling_.note_taken(spare);
  note_free(held);
}

std::optional<std::uint32_t> ReplicaLayout::first_in(const std::set<std::uint32_t>& seats,
                                                     std::uint32_t replica) const {
  const auto seat = seats.lower_bound(replica * plan_.replica_nodes);
  if (seat == seats.end() || plan_.replica_at(*seat) != replica) return std::nullopt;
  return *seat;
}

/// Visits only the stand-ins for which a better node is free, as a replica may have thousands.
void ReplicaLayout::replace_stand_ins(std::uint32_t replica) {
  while (const std::optional<std::uint32_t> home = first_in(home_is_free_, replica)) {
    home_is_free_.erase(*home);
    if (!bench_.contains(*home) && !placement_.is_spare(*home)) continue;
    const std::uint32_t stand_in = vacate(*home);
    if (bench_.erase(*home) > 0) {
      bench(stand_in);
    } else {
      exchange(stand_in, *home);
    }
    seat(*home, *home);
  }
  while (const std::optional<std::uint32_t> place = first_in(with_guests_, replica)) {
    const std::optional<std::uint32_t> spare = placement_.next_spare();
    if (!spare || *spare < job_nodes_) return;
    exchange(vacate(*place), *spare);
    seat(*spare, *place);
  }
}

void ReplicaLayout::complete(std::uint32_t replica) {
  std::vector<std::uint32_t> seats(vacant_.lower_bound(replica * plan_.replica_nodes),
                                   vacant_.lower_bound((replica + 1) * plan_.replica_nodes));
  std::erase_if(seats, [&](std::uint32_t home) {
    if (bench_.erase(home) == 0) return false;
    seat(home, home);
    return true;
  });
  bench_from_others(replica, seats.size());
  std::erase_if(seats, [&](std::uint32_t home) {
    if (!placement_.is_spare(home)) return false;
    exchange(bench_.extract(bench_.begin()).value(), home);
    seat(home, home);
    return true;
  });
  for (const std::uint32_t vacant : seats) {
    // Another replica's home node stands in only if no other can.
    std::uint32_t node = bench_.extract(std::prev(bench_.end())).value();
    if (const auto spare = placement_.next_spare(); node < job_nodes_ && spare >= job_nodes_) {
      exchange(node, *spare);
      node = *spare;
    }
    seat(node, vacant);
  }
}

/// The replicas that lack most give up their nodes, until the bench has as many as are `wanted`.
void ReplicaLayout::bench_from_others(std::uint32_t replica, std::size_t wanted) {
  while (bench_.size() < wanted) {
    auto donor = std::prev(incomplete_.lower_bound({plan_.replica_nodes, 0}));
    if (donor->second == replica) --donor;
    const std::uint32_t giver = donor->second;
    std::optional<std::uint32_t> place = first_in(with_guests_, giver);
    std::uint32_t& last = last_given_.at(giver, [] { return 0U; });
    while (!place || node_at(*place) == none) {
      last = (last == 0 ? plan_.replica_nodes : last) - 1;
      place = giver * plan_.replica_nodes + last;
    }
    const std::uint32_t node = vacate(*place);
    bench_.insert(node);
    note_free(node);
  }
}

}  // namespace faultline
