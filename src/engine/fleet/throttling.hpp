#pragma once

#include <functional>
#include <set>
#include <tuple>

#include "engine/cluster/cooling.hpp"
#include "engine/slowdown_cause.hpp"

namespace faultline {

/// The cooling faults that may slow the job. Its most throttled rack sets the pace of all.
class Throttling {
 public:
  Throttling(const ClusterModel& cluster, Cooling& cooling)
      : cluster_(cluster), cooling_(cooling) {}

  void restart() { faults_.clear(); }

  [[gnu::noinline]] void add(std::uint32_t mode_index, std::uint32_t first_node) {
    const Mode& mode = cluster_.modes[mode_index];
    const std::uint32_t end = std::min(first_node + mode.nodes_per_site, cluster_.nodes);
    double pace = 1;
    std::uint32_t node = first_node;
    for (std::size_t rack = 0; rack < cluster_.heat->inlets && node < end; ++rack) {
      pace = std::max(pace, cooling_.pace_of(node, mode.first_point));
      node += cluster_.nodes_per_rack;
    }
    const double factor = pace / cluster_.power->point.pace;
    if (factor > 1) faults_.emplace(factor, mode_index, first_node);
  }

  /// The job has taken a node, which may be a hot one.
  void note_taken(std::uint32_t node) {
    for (const std::uint32_t mode : cooling_.modes()) {
      if (cooling_.failed(mode, node)) add(mode, node - node % cluster_.modes[mode].nodes_per_site);
    }
  }

  /// The factor is over the pace that the job has with working cooling.
  template <class JobHolds>
  SlowdownCause slowdown(JobHolds job_holds) {
    for (; !faults_.empty(); faults_.erase(faults_.begin())) {
      const auto [factor, mode, node] = *faults_.begin();
      if (cooling_.failed(mode, node) && job_holds(Fault{.mode = mode, .first_node = node})) {
        return {factor, mode};
      }
    }
    return {};
  }

 private:
  const ClusterModel& cluster_;
  Cooling& cooling_;

  /// The factor, mode and first node of each. One that no longer slows the job is dropped when it
  /// comes to the front.
  std::set<std::tuple<double, std::uint32_t, std::uint32_t>, std::greater<>> faults_;
};

}  // namespace faultline
