#include "engine/sla/uptime_meter.hpp"

#include <algorithm>
#include <utility>

#include "engine/sla/bill.hpp"
#include "faultline/core/arithmetic.hpp"

namespace faultline {

UptimeMeter::UptimeMeter(const Model& model, bool only_counts)
    : cluster_(model.cluster),
      plan_(*model.contract),
      only_counts_(only_counts),
      open_(cluster_.nodes),
      shortfall_(plan_.spare_units),
      hours_(plan_.window(), plan_.accounts) {
  if (plan_.sees_racks() || !only_counts) out_until_.resize(cluster_.nodes);
  if (plan_.unit_nodes == 1) return;
  latest_.resize(std::size_t{divide_up(cluster_.nodes, plan_.unit_nodes)} * (plan_.tolerated + 1));
}

void UptimeMeter::restart(TrajectoryKey key) {
  static constexpr Purpose purpose("racks of counted nodes");
  if (only_counts_ && plan_.sees_racks()) nodes_drawn_ = Stream(key, purpose);
  outages_.clear();
  batch_size_ = least_batch_size;
  added_up_until_ = 0;
  hours_.restart();
}

void UptimeMeter::begin_outage(const Fault& fault, double now) {
  if (cluster_.modes[fault.mode].impairs) return;
  add_outage(fault, now, never);
  await_end(static_cast<std::uint32_t>(outages_.size() - 1));
}

void UptimeMeter::await_end(std::uint32_t index) {
  outages_[index].earlier = std::exchange(open_[outages_[index].first_node], index);
}

void UptimeMeter::end_outage(const Fault& fault, double until) {
  if (cluster_.modes[fault.mode].impairs) return;
  std::uint32_t* link = &open_[fault.first_node];
  while (outages_[*link].mode != fault.mode) link = &outages_[*link].earlier;
  Outage& outage = outages_[*link];
  outage.until = until;
  *link = outage.earlier;
}

/// Calls `visit(outage, from, to)` with the part of each outage that is not yet added up.
void UptimeMeter::for_each_outage(double now, auto visit) {
  const double since = added_up_until_;
  for (Outage& outage : outages_) {
    const double from = std::max(outage.from, since);
    const double to = std::min(outage.until, now);
    if (from < to) visit(outage, from, to);
  }
}

[[gnu::flatten]] void UptimeMeter::add_up(double now) {
  hours_.reach(now);
  const std::uint8_t* excluded = plan_.excluded.data();
  if (!only_counts_) {
    for_each_outage(now, [&](const Outage& outage, double from, double to) {
      if (excluded[outage.mode] != 0) return;
      const std::uint32_t end =
          std::min(outage.first_node + cluster_.modes[outage.mode].nodes_taken, cluster_.nodes);
      for (std::uint32_t node = outage.first_node; node < end; ++node)
        take_node_out(node, from, to);
    });
  } else if (plan_.sees_racks()) {
    for_each_outage(now, [&](Outage& outage, double from, double to) {
      if (outage.drawn == unknown) outage.drawn = draw_working_node(from);
      if (excluded[outage.mode] == 0) take_node_out(outage.drawn, from, to);
      out_until_[outage.drawn] = to;
    });
  } else {
    for_each_outage(now, [&](const Outage& outage, double from, double to) {
      if (excluded[outage.mode] == 0) take_unit_down(0, from, to);
    });
  }
  shortfall_.add_up(added_up_until_, now, hours_);
  forget_nodes();
}

/// Nodes that are only counted are alike, so a fault is as likely to take one as another.
std::uint32_t UptimeMeter::draw_working_node(double now) {
  while (true) {
    const std::uint32_t node = choose(nodes_drawn_.next(), cluster_.nodes).index;
    if (out_until_[node] <= now) return node;
  }
}

/// All outages so far began by `from`. From then on, a rack is therefore down until the first of
/// the `tolerated` + 1 latest returns of its nodes.
void UptimeMeter::take_node_out(std::uint32_t node, double from, double to) {
  const double before = out_until_[node];
  if (to <= before) return;
  out_until_[node] = to;
  if (plan_.unit_nodes == 1) return take_unit_down(node, std::max(from, before), to);

  const std::uint32_t rack = node / plan_.unit_nodes;
  double* latest = &latest_[std::size_t{rack} * (plan_.tolerated + 1)];
  const double was_down_until = std::max(from, latest[0]);
  // The new return takes the place of the node's own if it was still out, or else of the first.
  std::uint32_t i = 0;
  if (before > was_down_until) [[unlikely]] {
    while (latest[i] < before) ++i;
  }
  for (; i < plan_.tolerated; ++i) latest[i] = std::min(latest[i + 1], std::max(latest[i], to));
  latest[i] = std::max(latest[i], to);
  if (was_down_until < latest[0]) take_unit_down(rack, was_down_until, latest[0]);
}

void UptimeMeter::take_unit_down(std::uint32_t unit, double from, double to) {
  if (unit >= plan_.units) return;
  if (plan_.spare_units > 0) return shortfall_.add(from, to);
  hours_.add(plan_.accounts > 1 ? unit / plan_.account_units : 0, from, to);
}

/// The cost must follow the faults, and not the size of the cluster.
void UptimeMeter::forget_nodes() {
  constexpr std::size_t nodes_cleared_for_one_look_up = 32;
  if (nodes_cleared_for_one_look_up * outages_.size() >= out_until_.size()) {
    std::ranges::fill(out_until_, 0.0);
    std::ranges::fill(latest_, 0.0);
    return;
  }
  const std::size_t kept = plan_.tolerated + 1;
  for (const Outage& outage : outages_) {
    const std::uint32_t first = outage.drawn != unknown ? outage.drawn : outage.first_node;
    const std::uint32_t end =
        std::min(first + cluster_.modes[outage.mode].nodes_taken, cluster_.nodes);
    for (std::uint32_t node = first; node < end; ++node) {
      out_until_[node] = 0;
      if (!latest_.empty()) std::fill_n(&latest_[node / plan_.unit_nodes * kept], kept, 0.0);
    }
  }
}

void UptimeMeter::end_batch(double now) {
  add_up(now);
  added_up_until_ = std::max(now, 0.0);
  std::erase_if(outages_, [&](const Outage& outage) { return outage.until <= now; });
  for (std::uint32_t index = 0; index < outages_.size(); ++index) {
    if (outages_[index].until == never) await_end(index);
  }
  batch_size_ = 2 * outages_.size() + least_batch_size;
}

ContractOutcome UptimeMeter::close(double end) {
  add_up(end);
  const Windows windows(plan_.window(), end);
  const std::uint32_t sold = plan_.units - plan_.spare_units;
  Bill bill(plan_.terms);
  hours_.close(windows, [&](std::size_t account, std::size_t window, double down) {
    const auto first = static_cast<std::uint32_t>(account) * plan_.account_units;
    const double owed = windows.length(window) * std::min(plan_.account_units, sold - first);
    bill.add(owed > 0 ? 1 - down / owed : 1, owed);
  });
  return bill.outcome();
}

}  // namespace faultline
