#include "engine/fleet/placement.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "faultline/core/arithmetic.hpp"

namespace faultline {
namespace {

std::uint8_t bit_of(Level level) {
  return static_cast<std::uint8_t>(1U << static_cast<int>(level));
}

}  // namespace

Placement::Placement(const Model& model, Logbook& log)
    : log_(log),
      plan_(model.domains),
      nodes_(model.nodes),
      domain_count_(divide_up(nodes_, plan_.size)),
      job_domains_(model.job_nodes / plan_.job_nodes),
      usable_domains_(nodes_ / plan_.size + (nodes_ % plan_.size >= plan_.job_nodes ? 1 : 0)),
      records_(model.pools.cleanest_first ? most_records : 1),
      table_(nodes_),
      domains_(domain_count_) {}

void Placement::restart() {
  table_.forget();
  domains_.forget();
  lacking_.clear();
  recovered_.clear();
  next_spare_domain_ = job_domains_;
  missing_domains_ = nodes_out_ = retired_ = 0;
  viable_domains_ = usable_domains_;
  spares_ = nodes_ - job_domains_ * plan_.job_nodes;
  stranded_ = usable_domains_ < domain_count_ ? nodes_ % plan_.size : 0;
}

void Placement::take_out(std::uint32_t node, Level level) {
  Node& state = at(node);
  if (std::exchange(state.out, state.out | bit_of(level)) != 0) return;
  ++nodes_out_;
  Domain& home = domains_[state.domain];
  set_working(home, home.working - 1);
  if (state.role == Role::held) return;
  unlist(state, node);
  state.role = Role::away;
}

void Placement::release(std::uint32_t node) {
  Node& state = at(node);
  state.role = Role::away;
  Domain& home = domains_[state.domain];
  --home.held;
  if (!std::exchange(home.lacking, true)) lacking_.push_back(state.domain);
}

void Placement::put_back(std::uint32_t node, Level level) {
  Node& state = at(node);
  if ((state.out & bit_of(level)) == 0) return;
  state.out &= static_cast<std::uint8_t>(~bit_of(level));
  if (state.out != 0) return;
  --nodes_out_;
  list(node);
  Domain& home = domains_[state.domain];
  set_working(home, home.working + 1);
  if (home.in_job || home.working != plan_.job_nodes || state.domain >= next_spare_domain_) return;
  recovered_.push_back(state.domain);
  std::push_heap(recovered_.begin(), recovered_.end(), std::greater<>());
}

void Placement::retire(std::uint32_t node, bool for_good) {
  Node& state = table_[node];
  state.record = 0;
  if (!for_good) return;
  ++retired_;
  if (domains_[state.domain].remaining-- == plan_.job_nodes) --viable_domains_;
}

template <class FillDomain>
bool Placement::fill_domains(double now, FillDomain fill_domain) {
  // With no spare domain, a short one is kept until it has enough again.
  for (std::size_t i = 0; usable_domains_ > job_domains_ && i < lacking_.size(); ++i) {
    if (domains_[lacking_[i]].working < plan_.job_nodes) vacate(lacking_[i], now);
  }
  std::erase_if(lacking_, [&](std::uint32_t index) {
    Domain& each = domains_[index];
    if (each.in_job) fill_domain(index);
    each.lacking = each.in_job && each.held < plan_.job_nodes;
    return !each.lacking;
  });
  for (; missing_domains_ > 0; --missing_domains_) {
    const std::uint32_t index = lowest_spare_domain();
    if (index == none) return false;
    domains_[index].in_job = true;
    log_.note(now, Happening::occupied, index);
    fill_domain(index);
  }
  return lacking_.empty();
}

bool Placement::fill(double now, std::vector<std::uint32_t>& taken) {
  return fill_domains(now, [&](std::uint32_t index) {
    while (can_take(domains_[index])) hand_over(taken.emplace_back(first_spare_of(index)));
  });
}

void Placement::fill_lowest_first(std::vector<std::uint32_t>& taken) {
  fill_domains(0, [&](std::uint32_t index) { hand_over_lowest(index, taken); });
}

Placement::Domain Placement::first_state_of_domain(std::uint32_t index) const {
  const NodeSet nodes = nodes_of(index);
  const std::uint32_t size = nodes.end - nodes.first;
  const bool in_job = index < job_domains_;
  Domain first{size, in_job ? plan_.job_nodes : 0, size, first_idle_of(index), in_job, false, {}};
  first.first_spare.fill(none);
  return first;
}

NodeSet Placement::nodes_of(std::uint32_t domain) const {
  return {domain * plan_.size, std::min(nodes_, (domain + 1) * plan_.size)};
}

void Placement::set_working(Domain& domain, std::uint32_t working) {
  stranded_ -= domain.working < plan_.job_nodes ? domain.working : 0;
  stranded_ += working < plan_.job_nodes ? working : 0;
  domain.working = working;
}

void Placement::list(std::uint32_t node) {
  Node& state = table_[node];
  state.role = Role::listed;
  ++spares_;
  std::uint32_t& first = domains_[state.domain].first_spare[state.record];
  if (first == none) {
    first = state.previous = state.next = node;
    return;
  }
  state.next = first;
  state.previous = std::exchange(table_[first].previous, node);
  table_[state.previous].next = node;
}

void Placement::unlist(Node& node, std::uint32_t index) {
  --spares_;
  if (node.role != Role::listed) return;
  table_[node.previous].next = node.next;
  table_[node.next].previous = node.previous;
  std::uint32_t& first = domains_[node.domain].first_spare[node.record];
  if (first == index) first = node.next == index ? none : node.next;
}

/// The domain has one.
std::uint32_t Placement::first_spare_of(std::uint32_t domain) {
  Domain& home = domains_[domain];
  for (const std::uint32_t end = nodes_of(domain).end; home.next_idle < end; ++home.next_idle) {
    if (at(home.next_idle).role == Role::idle_from_start) return home.next_idle++;
  }
  std::size_t record = 0;
  while (home.first_spare[record] == none) ++record;
  return home.first_spare[record];
}

void Placement::hand_over(std::uint32_t node) {
  Node& state = table_[node];
  unlist(state, node);
  state.role = Role::held;
  ++domains_[state.domain].held;
}

/// The job takes back those of its first nodes that have returned, then goes on upwards.
void Placement::hand_over_lowest(std::uint32_t domain, std::vector<std::uint32_t>& taken) {
  const auto before = std::ssize(taken);
  for (const std::uint32_t first : domains_[domain].first_spare) {
    for (std::uint32_t node = first; node != none;) {
      if (node < first_idle_of(domain)) taken.push_back(node);
      node = table_[node].next == first ? none : table_[node].next;
    }
  }
  std::sort(taken.begin() + before, taken.end());
  std::for_each(taken.begin() + before, taken.end(), [&](std::uint32_t node) { hand_over(node); });
  for (std::uint32_t node = first_idle_of(domain); can_take(domains_[domain]); ++node) {
    if (at(node).out == 0 && !held(node)) hand_over(taken.emplace_back(node));
  }
}

void Placement::vacate(std::uint32_t domain, double now) {
  const NodeSet nodes = nodes_of(domain);
  for (std::uint32_t node = nodes.first; node < nodes.end; ++node) {
    if (held(node)) list(node);
  }
  domains_[domain].held = 0;
  domains_[domain].in_job = false;
  ++missing_domains_;
  log_.note(now, Happening::vacated, domain);
}

std::uint32_t Placement::lowest_spare_domain() {
  while (!recovered_.empty() || next_spare_domain_ < usable_domains_) {
    std::uint32_t index = next_spare_domain_;
    if (recovered_.empty()) {
      ++next_spare_domain_;
    } else {
      std::pop_heap(recovered_.begin(), recovered_.end(), std::greater<>());
      index = recovered_.back();
      recovered_.pop_back();
    }
    if (!domain(index).in_job && domain(index).working >= plan_.job_nodes) return index;
  }
  return none;
}

}  // namespace faultline
