#include "engine/fleet/placement.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "faultline/core/arithmetic.hpp"

namespace faultline {

Placement::Placement(const Model& model, ReactivatedNodes& reactivated, EventLog& log)
    : reactivated_(reactivated),
      log_(log),
      plan_(model.job.domains),
      nodes_(model.cluster.nodes),

      job_domains_(model.job.nodes / plan_.job_nodes),
      usable_domains_(nodes_ / plan_.size + (nodes_ % plan_.size >= plan_.job_nodes ? 1 : 0)),
      records_(model.job.pools.cleanest_first ? most_records : 1),
      table_(nodes_),
      domains_(divide_up(nodes_, plan_.size)),
      homes_end_(model.job.elastic.keeps_sites ? model.job.nodes : 0),
      lender_first_(nodes_ - (model.job.pools.lender_last ? model.job.pools.borrowed : 0)),
      counted_(model.job.elastic.policy == Elasticity::shrink ? nodes_ : 0),
      joined_late_(model.job.elastic.policy == Elasticity::shrink ? nodes_ : 0) {}

void Placement::restart() {
  table_.forget();
  domains_.forget();
  last_resorts_.fill(none);
  confined_ = false;
  first_group_in_use_ = left_over_ = 0;
  counted_.forget();
  to_recount_.clear();
  released_.clear();
  to_fill_.clear();
  recovered_.clear();
  next_spare_domain_ = job_domains_;
  missing_domains_ = short_domains_ = nodes_out_ = retired_ = 0;
  viable_ = nodes_ / plan_.size * plan_.job_nodes + usable_of(nodes_ % plan_.size);
  spares_ = nodes_ - job_domains_ * plan_.job_nodes;
  stranded_ = stranded_of(nodes_ % plan_.size);
}

void Placement::on_node_down(std::uint32_t node) {
  Node& state = at(node);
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
  if (!std::exchange(home.lacking, true)) ++short_domains_;
  revisit(state.domain);
  note_change(group_of(state, node));
  released_.push_back(node);
}

void Placement::revisit(std::uint32_t domain) {
  if (!std::exchange(domains_[domain].to_fill, true)) to_fill_.push_back(domain);
}

void Placement::on_node_up(std::uint32_t node) {
  const Node& state = at(node);
  --nodes_out_;
  list(node);
  Domain& home = domains_[state.domain];
  set_working(home, home.working + 1);
  if (home.lacking) revisit(state.domain);
  if (!home.in_job && home.working == plan_.job_nodes && state.domain < next_spare_domain_) {
    recovered_.push_back(state.domain);
    std::push_heap(recovered_.begin(), recovered_.end(), std::greater<>());
  }
}

void Placement::retire(std::uint32_t node, bool for_good) {
  Node& state = table_[node];
  state.record = 0;
  if (!for_good) return;
  ++retired_;
  const std::uint32_t remaining = --domains_[state.domain].remaining;
  viable_ -= usable_of(remaining + 1) - usable_of(remaining);
}

template <class FillDomain>
bool Placement::fill_domains(double now, FillDomain fill_domain) {
  // With no spare domain, a short one is kept until it has enough again.
  for (std::size_t i = 0; usable_domains_ > job_domains_ && i < to_fill_.size(); ++i) {
    if (domains_[to_fill_[i]].working < plan_.job_nodes) vacate(to_fill_[i], now);
  }
  for (const std::uint32_t index : to_fill_) {
    Domain& each = domains_[index];
    if (each.in_job) fill_domain(index);
    each.to_fill = false;
    each.lacking = each.in_job && each.held < plan_.job_nodes;
    if (!each.lacking) --short_domains_;
  }
  to_fill_.clear();
  for (; missing_domains_ > 0; --missing_domains_) {
    const std::uint32_t index = lowest_spare_domain();
    if (index == none) return false;
    domains_[index].in_job = true;
    log_.note(now, EventKind::occupied, index);
    fill_domain(index);
  }
  return short_domains_ == 0;
}

bool Placement::fill(double now, std::vector<std::uint32_t>& taken) {
  return fill_domains(now, [&](std::uint32_t index) {
    while (can_take(domains_[index])) hand_over(taken.emplace_back(first_spare_of(index)));
  });
}

void Placement::fill_lowest_first(std::vector<std::uint32_t>& taken) {
  fill_domains(0, [&](std::uint32_t index) { hand_over_lowest(index, taken); });
}

void Placement::exchange(std::uint32_t held_node, std::uint32_t spare) {
  give_back(held_node);
  hand_over(spare);
}

std::uint32_t Placement::take_spare_of(std::uint32_t domain) {
  const std::uint32_t node = first_spare_of(domain);
  hand_over(node);
  return node;
}

void Placement::give_back(std::uint32_t node) {
  --domains_[at(node).domain].held;
  list(released_.emplace_back(node));
}

std::optional<std::uint32_t> Placement::next_spare() {
  return spares_ > 0 ? std::optional(first_spare_of(0)) : std::nullopt;
}

/// The lowest groups are those that are left over. The boundary moves on from where it last was,
/// as a replica may have thousands of nodes.
void Placement::confine(std::uint32_t nodes) {
  confined_ = true;
  joined_late_.forget();
  for (const std::uint32_t group : to_recount_) recount(group);
  to_recount_.clear();
  const std::uint32_t wanted = (usable_nodes() - nodes) / (plan_.local ? plan_.job_nodes : 1);
  while (left_over_ < wanted) recount(first_group_in_use_++);
  while (left_over_ > wanted) recount(--first_group_in_use_);
}

void Placement::recount(std::uint32_t group) {
  const bool usable = plan_.local ? domain(group).in_job && !domain(group).lacking : held(group);
  bool& counted = counted_.at(group, [] { return false; });
  left_over_ -= counted ? 1 : 0;
  counted = usable && group < first_group_in_use_;
  left_over_ += counted ? 1 : 0;
}

bool Placement::is_left_over(std::uint32_t node) {
  const std::uint32_t group = group_of(table_[node], node);
  return group < first_group_in_use_ || (plan_.local && domains_[group].lacking) ||
         joined_late_.at(group, [] { return false; });
}

Placement::Domain Placement::first_state_of_domain(std::uint32_t index) const {
  const NodeSet nodes = nodes_of(index);
  const std::uint32_t size = nodes.end - nodes.first;
  const bool in_job = index < job_domains_;
  Domain first{.working = size,
               .held = in_job ? plan_.job_nodes : 0,
               .remaining = size,
               .next_idle = first_idle_of(index),
               .in_job = in_job,
               .lacking = false,
               .to_fill = false,
               .first_spare = {}};
  first.first_spare.fill(none);
  return first;
}

NodeSet Placement::nodes_of(std::uint32_t domain) const {
  return {domain * plan_.size, std::min(nodes_, (domain + 1) * plan_.size)};
}

std::uint32_t Placement::usable_of(std::uint32_t nodes_of_domain) const {
  if (nodes_of_domain >= plan_.job_nodes) return plan_.job_nodes;
  return plan_.segment > 0 ? nodes_of_domain - nodes_of_domain % plan_.segment : 0;
}

void Placement::set_working(Domain& domain, std::uint32_t working) {
  stranded_ += stranded_of(working) - stranded_of(domain.working);
  domain.working = working;
}

std::uint32_t& Placement::ring_of(const Node& state, std::uint32_t node) {
  if (node < homes_end_) return last_resorts_[0];
  if (node >= lender_first_) return last_resorts_[1];
  return domains_[state.domain].first_spare[state.record];
}

void Placement::list(std::uint32_t node) {
  Node& state = table_[node];
  state.role = Role::listed;
  ++spares_;
  std::uint32_t& first = ring_of(state, node);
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
  std::uint32_t& first = ring_of(node, index);
  if (first == index) first = node.next == index ? none : node.next;
}

std::uint32_t Placement::first_idle_before(std::uint32_t domain, std::uint32_t end) {
  Domain& home = domains_[domain];
  for (; home.next_idle < end; ++home.next_idle) {
    if (at(home.next_idle).role == Role::idle_from_start) return home.next_idle;
  }
  return none;
}

/// The next spare to step in. The domain must have one.
std::uint32_t Placement::first_spare_of(std::uint32_t domain) {
  const std::uint32_t end = nodes_of(domain).end;
  const std::uint32_t idle = first_idle_before(domain, std::min(end, lender_first_));
  if (idle != none) return idle;
  for (const std::uint32_t first : domains_[domain].first_spare) {
    if (first != none) return first;
  }
  for (const std::uint32_t first : last_resorts_) {
    if (first != none) return first;
  }
  return first_idle_before(domain, end);
}

void Placement::hand_over(std::uint32_t node) {
  Node& state = table_[node];
  unlist(state, node);
  state.role = Role::held;
  ++domains_[state.domain].held;
  reactivated_.note(node);
  note_change(group_of(state, node));
  if (confined_) joined_late_.at(group_of(state, node), [] { return true; }) = true;
}

/// The job takes back those of its first nodes that have returned, then goes on upwards.
void Placement::hand_over_lowest(std::uint32_t domain, std::vector<std::uint32_t>& taken) {
  const auto before = std::ssize(taken);
  const auto search_ring = [&](std::uint32_t first) {
    for (std::uint32_t node = first; node != none;) {
      if (node < first_idle_of(domain)) taken.push_back(node);
      node = table_[node].next == first ? none : table_[node].next;
    }
  };
  std::ranges::for_each(domains_[domain].first_spare, search_ring);
  search_ring(last_resorts_[0]);
  std::sort(taken.begin() + before, taken.end());
  std::for_each(taken.begin() + before, taken.end(), [&](std::uint32_t node) { hand_over(node); });
  for (std::uint32_t node = first_idle_of(domain); can_take(domains_[domain]); ++node) {
    if (is_spare(node)) hand_over(taken.emplace_back(node));
  }
}

void Placement::vacate(std::uint32_t domain, double now) {
  const NodeSet nodes = nodes_of(domain);
  for (std::uint32_t node = nodes.first; node < nodes.end; ++node) {
    if (held(node)) list(released_.emplace_back(node));
  }
  domains_[domain].held = 0;
  domains_[domain].in_job = false;
  ++missing_domains_;
  log_.note(now, EventKind::vacated, domain);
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
