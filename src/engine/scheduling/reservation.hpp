#pragma once

#include "engine/scheduling/expected_ends.hpp"
#include "engine/scheduling/projection.hpp"

namespace faultline {

/// The time at which a request that must wait is expected to fit, and what it then leaves over.
/// Another job may start if it ends by that time, or if it takes only what is left over.
class Reservation {
 public:
  Reservation(const NodePool& pool, ExpectedEnds& ends, std::uint32_t shared_nodes)
      : pool_(pool), ends_(ends), projection_(pool, shared_nodes) {}

  void make(const Request& request, double now);

  /// A job that ends by this time does not delay the request.
  [[nodiscard]] double last_end() const { return time_ + instant; }

  /// By the count of nodes, a job could start now and run for any time.
  [[nodiscard]] bool can_spare(const Request& request) const {
    if (request.nodes > 0) return request.nodes <= spare_nodes_;
    const std::uint32_t node = pool_.node_with_room(request.gpus);
    if (node != no_node && node == shared_node_) return false;
    return spare_nodes_ > 0 || (node != no_node && is_kept(node, no_job));
  }

  /// Gives up the nodes of a job that has been placed, and that will run beyond last_end(). False,
  /// with no change, if the request would then lack a rack or pod.
  bool give_up(JobId job);

  /// Undoes give_up().
  void take_back(JobId job) { change(job, true); }

 private:
  /// A job on the shared node, other than `newcomer`, keeps it beyond last_end() in any case.
  [[nodiscard]] bool is_kept(std::uint32_t node, JobId newcomer) const;
  void change(JobId job, bool frees);

  const NodePool& pool_;
  ExpectedEnds& ends_;
  Projection projection_;
  bool has_locality_ = false;
  double time_ = never;
  std::int64_t spare_nodes_ = 0;
  std::uint32_t shared_node_ = no_node;  // on which the request will find room
};

}  // namespace faultline
