#pragma once

#include <optional>
#include <vector>

#include "engine/scheduling/node_pool.hpp"

namespace faultline {

/// The nodes on which each replica was placed. A fault moves it to others, which only stand in.
class ReplicaHomes {
 public:
  /// With no `nodes`, no replica has a home.
  ReplicaHomes(const NodePool& pool, std::uint32_t nodes) : pool_(pool), homes_(nodes) {}

  [[nodiscard]] bool in_use() const { return !homes_.empty(); }

  void restart() { placements_.clear(); }

  /// The nodes that the replica now holds become its home.
  void settle(JobId replica) {
    if (!in_use()) return;
    entry_of(placements_, replica) = ++placements_made_;
    pool_.for_each_held(replica, [&](NodeBits held) {
      for_each_node(held, [&](std::uint32_t node) { homes_[node] = {replica, placements_made_}; });
    });
  }

  void forget(JobId replica) {
    if (replica < placements_.size()) placements_[replica] = 0;
  }

  /// The replica whose home the node is, or else no_job.
  [[nodiscard]] JobId owner_of(std::uint32_t node) const {
    const auto [replica, placement] = homes_[node];
    return replica < placements_.size() && placements_[replica] == placement ? replica : no_job;
  }

  /// A node that the replica holds, and that is not of its home.
  [[nodiscard]] std::optional<std::uint32_t> stand_in_of(JobId replica) const {
    std::optional<std::uint32_t> found;
    pool_.for_each_held(replica, [&](NodeBits held) {
      for_each_node(held, [&](std::uint32_t node) {
        if (owner_of(node) != replica && (!found || node > *found)) found = node;
      });
    });
    return found;
  }

 private:
  struct Home {
    JobId replica = no_job;
    std::uint64_t placement = 0;
  };

  const NodePool& pool_;
  std::vector<Home> homes_;                // by node
  std::vector<std::uint64_t> placements_;  // by job; a number is never used twice
  std::uint64_t placements_made_ = 0;
};

}  // namespace faultline
