#pragma once

#include <vector>

#include "engine/fifo.hpp"
#include "engine/fleet/managed_fleet.hpp"

namespace faultline {

/// For replica-local recovery: the seat of each node in the job, and the data-parallel replicas
/// that are down. A spare takes the seat that has been empty for longest.
class Replicas {
 public:
  Replicas(const Model& model, ManagedFleet& fleet, Logbook& log);

  void restart();

  [[nodiscard]] std::uint32_t live() const {
    return plan_.replicas - static_cast<std::uint32_t>(down_.size());
  }

  /// Stops the replicas that the fault touches. Each reloads once the unit is `found` and all its
  /// seats are taken.
  void hit(const Fault& fault, double found, double reload);

  /// Takes note of the nodes that have left and joined the job.
  void reseat(double now);

  /// For a restart of the whole job: every replica that has its nodes is up.
  void revive_whole();

  [[nodiscard]] double next_return() const { return next_return_; }
  void welcome_back(double now);

 private:
  struct Down {
    std::uint32_t replica;
    std::uint32_t empty_seats;
    double found;
    double reload;
    double back;
  };

  std::uint32_t& seat_of(std::uint32_t node) {
    return seats_.at(node, [&] { return node; });
  }

  Down& stop(std::uint32_t seat);
  void look_ahead();

  const ElasticPlan& plan_;
  ManagedFleet& fleet_;
  Logbook& log_;
  SparseTable<std::uint32_t> seats_;
  Fifo<std::uint32_t> empty_seats_;
  std::vector<Down> down_;
  double latest_reload_ = 0;
  double next_return_ = never;
};

}  // namespace faultline
