#pragma once

#include <vector>

#include "engine/sla/windows.hpp"
#include "faultline/engine/trace.hpp"

namespace faultline {

/// Sweeps a trace's faults and repairs in order of time, to find the share of groups that are down.
/// A group is a rack or a single node.
class Downtime {
 public:
  /// A group is down while more than `tolerated` of its nodes are out. `model` must outlive this.
  Downtime(const Model& model, std::uint32_t group_nodes, std::uint32_t tolerated);

  /// Adds the hours that the average group was down, ignoring the modes that are `excluded`.
  void add_up(const Trace& trace, const std::vector<bool>& excluded, WindowSums& down);

 private:
  struct Change {
    double time;
    const Trace::Failure* failure;
    int step;  // 1 as it takes its nodes out, and -1 as they return
  };

  void apply(const Change& change);

  const Model& model_;
  std::uint32_t group_nodes_;
  std::int64_t tolerated_;
  std::vector<Change> changes_;

  // All are 0 between trajectories.
  std::vector<int> faults_by_node_;
  std::vector<int> nodes_out_by_group_;
  int groups_down_ = 0;
};

}  // namespace faultline
