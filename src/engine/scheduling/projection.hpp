#pragma once

#include "engine/scheduling/node_pool.hpp"
#include "engine/sparse_table.hpp"

namespace faultline {

/// What would be free if some jobs left, and whether a request would then fit.
class Projection {
 public:
  /// `shared_nodes` is the number of nodes if jobs can share one, and otherwise 0.
  Projection(const NodePool& pool, std::uint32_t shared_nodes)
      : pool_(pool), freed_gpus_(shared_nodes) {}

  /// Starts from what is free now.
  void reset(const Request& request);

  void add(JobId job) { change(job, true); }

  /// Undoes add().
  void remove(JobId job) { change(job, false); }

  /// For nodes that a job keeps beyond the projection's time, and to undo that.
  void occupy(NodeBits nodes) { change(nodes, false); }
  void vacate(NodeBits nodes) { change(nodes, true); }

  [[nodiscard]] bool suffices() const {
    return has_shared_node() || (spare_nodes() >= 0 && rooms_ >= request_.segments);
  }

  /// The free nodes that the request would leave over.
  [[nodiscard]] std::int64_t spare_nodes() const {
    return free_ - std::max(1U, request_.nodes) - request_.keep_free;
  }

  /// For a request of part of a node: a shared node would have room. `shared_node()` was the first.
  [[nodiscard]] bool has_shared_node() const { return shared_with_room_ > 0; }
  [[nodiscard]] std::uint32_t shared_node() const { return shared_node_; }

 private:
  void change(JobId job, bool frees);
  void change(NodeBits nodes, bool frees);

  const NodePool& pool_;
  Request request_;
  std::int64_t free_ = 0;
  DomainCounts domains_;
  std::uint32_t rooms_ = 0;                // that the request does not exclude
  SparseTable<std::uint32_t> freed_gpus_;  // by shared node
  int shared_with_room_ = 0;
  std::uint32_t shared_node_ = no_node;
};

}  // namespace faultline
