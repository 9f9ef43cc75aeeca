#include "engine/fleet/segments.hpp"

#include <algorithm>

#include "faultline/core/arithmetic.hpp"

namespace faultline {

Segments::Segments(const Model& model, Placement& placement, std::vector<Move>& moves,
                   EventLog& log)
    : plan_(model.job.domains),
      nodes_(in_use() ? model.cluster.nodes : 0),
      job_domains_(model.job.nodes / plan_.job_nodes),
      per_domain_(in_use() ? plan_.job_nodes / plan_.segment : 0),
      placement_(placement),
      moves_(moves),
      log_(log),
      segment_of_(nodes_),
      segments_(std::size_t{job_domains_} * per_domain_),
      segments_in_(divide_up(nodes_, plan_.size)) {}

void Segments::restart() {
  if (!in_use()) return;
  segment_of_.forget();
  segments_.forget();
  segments_in_.forget();
  short_.clear();
  homeless_.clear();
  may_have_room_.clear();
  first_unseen_ = job_domains_;
}

std::uint32_t& Segments::segment_of(std::uint32_t node) {
  return segment_of_.at(
      node, [&] { return node / plan_.size * per_domain_ + node % plan_.size / plan_.segment; });
}

Segments::Segment& Segments::segment(std::uint32_t index) {
  return segments_.at(index, [&] { return Segment{index / per_domain_, 0}; });
}

std::uint32_t& Segments::segments_in(std::uint32_t domain) {
  return segments_in_.at(domain, [&] { return domain < job_domains_ ? per_domain_ : 0; });
}

void Segments::note_release(std::uint32_t node) {
  moves_.push_back({seat_of(node), false});
  if (segment(segment_of(node)).lacks++ == 0) short_.push_back(segment_of(node));
}

bool Segments::fill(double now, std::vector<std::uint32_t>& taken) {
  for (const std::uint32_t index : short_) {
    const auto [domain, lacks] = segment(index);
    placement_.spares_in(domain) >= lacks ? complete(index, taken) : break_up(index, now);
  }
  short_.clear();
  while (!homeless_.empty()) {
    const std::optional<std::uint32_t> domain = lowest_with_room();
    if (!domain) return false;
    const std::uint32_t index = homeless_.pop();
    segment(index).domain = *domain;
    ++segments_in(*domain);
    log_.note(now, EventKind::occupied, *domain);
    complete(index, taken);
  }
  return true;
}

void Segments::complete(std::uint32_t index, std::vector<std::uint32_t>& taken) {
  for (Segment& each = segment(index); each.lacks > 0; --each.lacks) {
    const std::uint32_t node = taken.emplace_back(placement_.take_spare_of(each.domain));
    segment_of(node) = index;
    moves_.push_back({seat_of(node), true});
  }
}

/// Its nodes become spares, and may complete another segment of their domain.
void Segments::break_up(std::uint32_t index, double now) {
  Segment& each = segment(index);
  const std::uint32_t end = std::min(nodes_, (each.domain + 1) * plan_.size);
  for (std::uint32_t node = each.domain * plan_.size; node < end; ++node) {
    if (!placement_.held(node) || segment_of(node) != index) continue;
    placement_.give_back(node);
    moves_.push_back({seat_of(node), false});
  }
  each.lacks = plan_.segment;
  --segments_in(each.domain);
  homeless_.push(index);
  may_have_room_.insert(each.domain);
  log_.note(now, EventKind::vacated, each.domain);
}

std::optional<std::uint32_t> Segments::lowest_with_room() {
  while (true) {
    const bool more = first_unseen_ < divide_up(nodes_, plan_.size);
    if (more && (may_have_room_.empty() || *may_have_room_.begin() > first_unseen_)) {
      may_have_room_.insert(first_unseen_++);
    }
    if (may_have_room_.empty()) return std::nullopt;
    const std::uint32_t domain = *may_have_room_.begin();
    if (segments_in(domain) < per_domain_ && placement_.spares_in(domain) >= plan_.segment) {
      return domain;
    }
    may_have_room_.erase(domain);
  }
}

}  // namespace faultline
