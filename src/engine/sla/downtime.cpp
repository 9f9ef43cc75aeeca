#include "engine/sla/downtime.hpp"

#include <utility>

#include "engine/fault.hpp"
#include "faultline/core/arithmetic.hpp"

namespace faultline {

Downtime::Downtime(const Model& model, std::uint32_t group_nodes, std::uint32_t tolerated)
    : model_(model),
      group_nodes_(group_nodes),
      tolerated_(tolerated),
      faults_by_node_(model.cluster.nodes),
      nodes_out_by_group_(divide_up(model.cluster.nodes, group_nodes)) {}

void Downtime::add_up(const Trace& trace, const std::vector<bool>& excluded, WindowSums& down) {
  changes_.clear();
  for (const Trace::Failure& failure : trace.failures) {
    if (!failure.taken_out || model_.cluster.modes[failure.mode].impairs || excluded[failure.mode])
      continue;
    changes_.push_back({failure.time, &failure, 1});
    changes_.push_back({failure.repaired.value_or(never), &failure, -1});
  }
  std::stable_sort(changes_.begin(), changes_.end(),
                   [](const Change& a, const Change& b) { return a.time < b.time; });
  const auto groups = static_cast<double>(nodes_out_by_group_.size());
  double since = 0;
  for (const Change& change : changes_) {
    if (groups_down_ > 0 && since < change.time)
      down.add(since, change.time, groups_down_ / groups);
    since = change.time;
    apply(change);
  }
}

void Downtime::apply(const Change& change) {
  const std::optional<std::uint32_t> unit = change.failure->unit;
  if (!unit) {  // nodes are only counted, and each fault takes a working one
    groups_down_ += change.step;
    return;
  }
  const Mode& mode = model_.cluster.modes[change.failure->mode];
  const std::uint32_t first = mode.burst ? *unit / mode.units_per_site : mode.first_node_of(*unit);
  const std::uint32_t end = std::min(first + mode.nodes_taken, model_.cluster.nodes);
  for (std::uint32_t node = first; node < end; ++node) {
    const bool was_out = faults_by_node_[node] > 0;
    faults_by_node_[node] += change.step;
    if (was_out == (faults_by_node_[node] > 0)) continue;
    int& out = nodes_out_by_group_[node / group_nodes_];
    const bool was_down = out > tolerated_;
    out += change.step;
    if (was_down != (out > tolerated_)) groups_down_ += change.step;
  }
}

}  // namespace faultline
