#pragma once

#include <set>
#include <unordered_map>
#include <vector>

#include "engine/event_log.hpp"
#include "engine/jobs/allocation.hpp"

namespace faultline {

/// For replica-local recovery: the data-parallel replicas that are down, and when each is back.
class Replicas {
 public:
  Replicas(const ElasticPlan& plan, std::size_t modes, Allocation& nodes, EventLog& log);
  void restart();

  [[nodiscard]] std::uint32_t live() const {
    return plan_.replicas - static_cast<std::uint32_t>(down_.size());
  }

  /// Stops the replicas that the fault touches. Each reloads once the unit is `found` and all its
  /// seats are taken.
  [[gnu::noinline]] void hit(const Fault& fault, double found, double reload);

  /// Takes note of the nodes that have left and joined the job.
  [[gnu::noinline]] void reseat(double now);

  /// For a restart of the whole job: every replica that has its nodes is up.
  [[gnu::noinline]] void revive_whole();

  [[nodiscard]] double next_return() const {
    return returns_.empty() ? never : returns_.begin()->first;
  }
  [[gnu::noinline]] void welcome_back(double now);

  /// For one of the replicas that are down: the mode that stopped it if it is on its way back, and
  /// else one of those that keep nodes away.
  [[gnu::noinline]] std::optional<std::uint32_t> blame();

 private:
  struct Down {
    std::optional<std::uint32_t> mode;
    double found = -never;
    double reload = 0;
    double has_nodes = 0;  // when its spares are up
    double back = never;
  };

  Down& stop(std::uint32_t replica, std::optional<std::uint32_t> mode);
  void plan_return(std::uint32_t replica, Down& down, double now);

  void cancel_return(std::uint32_t replica, Down& down);

  /// Returns the replica that was due first.
  std::uint32_t revive_first();

  const ElasticPlan& plan_;
  Allocation& nodes_;
  EventLog& log_;
  std::unordered_map<std::uint32_t, Down> down_;
  ModeShares returning_by_mode_;
  std::vector<std::uint32_t> changed_;  // since the last reseat()
  std::vector<std::uint32_t> hit_;
  std::set<std::pair<double, std::uint32_t>> returns_;
  std::set<std::pair<double, std::uint32_t>> awaiting_spares_;  // by Down::has_nodes
  double latest_reload_ = 0;
};

}  // namespace faultline
