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
      domains_(divide_up(nodes_, plan_.size)),
      last_resorts_(first_ring_of(divide_up(nodes_, plan_.size))),
      table_(last_resorts_ + last_resort_count),
      touched_(nodes_),
      homes_end_(model.job.elastic.keeps_sites ? model.job.nodes : 0),
      lender_first_(nodes_ - (model.job.pools.lender_last ? model.job.pools.borrowed : 0)),
      shrinks_(model.job.elastic.policy == Elasticity::shrink),
      counted_(shrinks_ ? nodes_ : 0),
      joined_late_(shrinks_ ? nodes_ : 0) {
  lay_out_first_state();
  first_domains_ = domains_;
  first_table_ = table_;
}

void Placement::lay_out_first_state() {
  for (std::uint32_t ring = nodes_; ring < table_.size(); ++ring) table_[ring] = {ring, ring};
  for (std::uint32_t domain = 0; domain < domains_.size(); ++domain) {
    const auto [first, end] = nodes_of(domain);
    const std::uint32_t first_idle = first_idle_of(domain);
    domains_[domain] = {.working = end - first,
                        .held = first_idle - first,
                        .remaining = end - first,
                        .in_job = domain < job_domains_};
    for (std::uint32_t node = first; node < first_idle; ++node) {
      table_[node] = {node, node, domain, Role::held};
    }
    for (std::uint32_t node = first_idle; node < end; ++node) {
      table_[node].domain = domain;
      append(node, node < lender_first_ ? first_ring_of(domain) : last_resorts_ + idle_with_lender);
    }
  }
}

/// An entry that was never touched has changed only in its links to those that were, or to a head.
void Placement::restore(std::uint32_t entry) {
  const Node& first = table_[entry] = first_table_[entry];
  table_[first.previous].next = entry;
  table_[first.next].previous = entry;
}

void Placement::restart() {
  if (touched_.are_all_listed()) {
    for (const std::uint32_t node : touched_.listed()) {
      restore(node);
      const std::uint32_t domain = table_[node].domain;
      domains_[domain] = first_domains_[domain];
      for (std::uint32_t record = 0; record < records_; ++record) {
        restore(first_ring_of(domain) + record);
      }
    }
    for (std::uint32_t ring = last_resorts_; ring < table_.size(); ++ring) restore(ring);
  } else {
    table_ = first_table_;
    domains_ = first_domains_;
  }
  touched_.clear();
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
  Node& state = table_[node];
  touched_.note(node);
  ++nodes_out_;
  Domain& home = domains_[state.domain];
  set_working(home, home.working - 1);
  if (state.role == Role::held) return;
  unlist(state);
  state.role = Role::away;
}

void Placement::release(std::uint32_t node) {
  Node& state = table_[node];
  state.role = Role::away;
  Domain& home = domains_[state.domain];
  --home.held;
  if (!std::exchange(home.lacking, true)) ++short_domains_;
  revisit(state.domain);
  if (shrinks_) note_change(node, false);
  released_.push_back(node);
}

void Placement::revisit(std::uint32_t domain) {
  if (!std::exchange(domains_[domain].to_fill, true)) to_fill_.push_back(domain);
}

void Placement::on_node_up(std::uint32_t node) {
  const Node& state = table_[node];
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
  --domains_[table_[node].domain].held;
  touched_.note(node);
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

void Placement::note_change(std::uint32_t node, bool joined) {
  const std::uint32_t group = group_of(node);
  if (group < first_group_in_use_) to_recount_.push_back(group);
  if (joined && confined_) joined_late_.at(group, [] { return true; }) = true;
}

void Placement::recount(std::uint32_t group) {
  const bool usable =
      plan_.local ? domains_[group].in_job && !domains_[group].lacking : held(group);
  bool& counted = counted_.at(group, [] { return false; });
  left_over_ -= counted ? 1 : 0;
  counted = usable && group < first_group_in_use_;
  left_over_ += counted ? 1 : 0;
}

bool Placement::is_left_over(std::uint32_t node) {
  const std::uint32_t group = group_of(node);
  return group < first_group_in_use_ || (plan_.local && domains_[group].lacking) ||
         joined_late_.at(group, [] { return false; });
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

std::uint32_t Placement::ring_of(const Node& state, std::uint32_t node) const {
  if (node < homes_end_) return last_resorts_ + of_replica;
  if (node >= lender_first_) return last_resorts_ + of_lender;
  return first_ring_of(state.domain) + state.record;
}

void Placement::append(std::uint32_t node, std::uint32_t ring) {
  const std::uint32_t last = std::exchange(table_[ring].previous, node);
  table_[last].next = node;
  table_[node].previous = last;
  table_[node].next = ring;
}

void Placement::list(std::uint32_t node) {
  Node& state = table_[node];
  state.role = Role::listed;
  ++spares_;
  append(node, ring_of(state, node));
}

void Placement::unlist(const Node& state) {
  --spares_;
  table_[state.previous].next = state.next;
  table_[state.next].previous = state.previous;
}

/// The next spare to step in. The domain must have one. Only a cluster of one domain has last
/// resorts, so their rings follow its own.
std::uint32_t Placement::first_spare_of(std::uint32_t domain) const {
  std::uint32_t ring = first_ring_of(domain);
  while (table_[ring].next == ring) ++ring;
  return table_[ring].next;
}

void Placement::hand_over(std::uint32_t node) {
  Node& state = table_[node];
  unlist(state);
  state.role = Role::held;
  ++domains_[state.domain].held;
  reactivated_.note(node);
  touched_.note(node);
  if (shrinks_) note_change(node, true);
}

/// The job takes back those of its first nodes that have returned, then goes on upwards.
void Placement::hand_over_lowest(std::uint32_t domain, std::vector<std::uint32_t>& taken) {
  const auto before = std::ssize(taken);
  const auto search_ring = [&](std::uint32_t ring) {
    for (std::uint32_t node = table_[ring].previous; table_[node].role == Role::listed;
         node = table_[node].previous) {
      if (node < first_idle_of(domain)) taken.push_back(node);
    }
  };
  for (std::uint32_t record = 0; record < records_; ++record) {
    search_ring(first_ring_of(domain) + record);
  }
  search_ring(last_resorts_ + of_replica);
  std::sort(taken.begin() + before, taken.end());
  std::for_each(taken.begin() + before, taken.end(), [&](std::uint32_t node) { hand_over(node); });
  for (std::uint32_t node = first_idle_of(domain); can_take(domains_[domain]); ++node) {
    if (is_spare(node)) hand_over(taken.emplace_back(node));
  }
}

void Placement::vacate(std::uint32_t domain, double now) {
  const NodeSet nodes = nodes_of(domain);
  for (std::uint32_t node = nodes.first; node < nodes.end; ++node) {
    if (held(node)) give_back(node);
  }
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
    if (!domains_[index].in_job && domains_[index].working >= plan_.job_nodes) return index;
  }
  return none;
}

}  // namespace faultline
