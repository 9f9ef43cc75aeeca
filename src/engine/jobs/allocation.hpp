#pragma once

#include <optional>
#include <vector>

#include "engine/fault.hpp"
#include "engine/slowdown_cause.hpp"

namespace faultline {

/// What the state of its nodes does to a job's pace.
struct AllocationPace {
  SlowdownCause cooling;
  double healthy_network = 1;
  SlowdownCause network_faults{};
  double product = 1;
};

/// The nodes of one job, and its means of getting more. A Job knows nothing else of the cluster.
class Allocation {
 public:
  /// Takes nodes in place of those that the job has lost. True if it then has all, ready to
  /// compute.
  virtual bool top_up(double now) = 0;

  /// The job holds a node of the fault's unit.
  virtual bool holds(const Fault& fault) = 0;

  /// The nodes that the job has let go of. The caller clears them.
  virtual std::vector<std::uint32_t>& released() = 0;

  // The rest is asked only by a job that is elastic, or whose pace depends on its nodes.

  /// The pace may have changed, or the job may get a node that it lacks.
  [[nodiscard]] virtual bool has_news() const { return false; }
  virtual AllocationPace pace() { return {}; }

  /// The job opens its network connections anew.
  virtual void reconnect() {}

  /// Whether the network has cut off a node of the job since the last call.
  virtual bool was_cut_off() { return false; }

  [[nodiscard]] virtual bool is_whole() const = 0;

  /// The nodes that the job can compute on, and those of them that wait for no cold spare.
  [[nodiscard]] virtual std::uint32_t usable_nodes() const = 0;
  [[nodiscard]] virtual std::uint32_t ready_nodes(double /*now*/) const { return usable_nodes(); }

  /// When all spares that the job has taken can compute.
  [[nodiscard]] virtual double ready_at() const { return -never; }

  /// The job computes on only so many nodes. Faults of the others do not stop it.
  virtual void confine(std::uint32_t /*nodes*/) {}
  virtual void lift_confinement() {}

  /// Draws the mode to blame for a slowdown: one of `shares`, or none for the weight of `others`.
  virtual std::optional<std::uint32_t> draw_blame(const ModeShares& /*shares*/,
                                                  std::uint64_t /*others*/) {
    return std::nullopt;
  }

  /// Draws one of the modes that keep nodes out of service, in proportion to those nodes.
  virtual std::optional<std::uint32_t> draw_blame_for_nodes_out() { return std::nullopt; }

  // For replica-local recovery.

  /// Appends the data-parallel replica of each node that the job has in the fault's unit.
  virtual void list_replicas_in(const Fault& /*fault*/, std::vector<std::uint32_t>& /*replicas*/) {}

  /// `stopped` are the replicas that have stopped since the last call. Those that have lost or
  /// gained a node since then are appended.
  virtual void update_replicas(std::vector<std::uint32_t>& /*stopped*/) {}
  virtual bool replica_is_whole(std::uint32_t /*replica*/) { return is_whole(); }

 protected:
  ~Allocation() = default;
};

}  // namespace faultline
