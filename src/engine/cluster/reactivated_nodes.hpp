#pragma once

#include <vector>

#include "engine/cluster/node_set.hpp"

namespace faultline {

/// Nodes that have returned to service or joined the job, so that their clocks may run again.
/// They are recorded only after watch(), as most trajectories never need them.
class ReactivatedNodes {
 public:
  void restart() {
    watched_ = false;
    nodes_.clear();
  }

  void watch() { watched_ = true; }

  void note(std::uint32_t node) {
    if (watched_) nodes_.push_back(node);
  }

  void note(NodeBits nodes) {
    if (watched_) [[unlikely]] {
      for_each_node(nodes, [&](std::uint32_t node) { nodes_.push_back(node); });
    }
  }

  /// Calls `visit(node)` for each since the last call.
  template <class Visit>
  void drain_each(Visit visit) {
    for (const std::uint32_t node : nodes_) visit(node);
    nodes_.clear();
  }

 private:
  bool watched_ = false;
  std::vector<std::uint32_t> nodes_;
};

}  // namespace faultline
