#pragma once

#include <atomic>
#include <mutex>

#include "faultline/parallel/reduce.hpp"
#include "faultline/parallel/team.hpp"
#include "planning/task_sampler.hpp"

namespace faultline::planning {

/// One rank's part in a pass. It samples tasks and keeps their tallies until the next pause. Then
/// each point's tallies are merged and finished by one rank, which differs from point to point, so
/// the root's work does not grow with the number of trajectories.
class RankTallies {
 public:
  /// `tasks` must outlive it.
  RankTallies(World& world, int threads, const Tasks& tasks);

  Team& team() { return team_; }

  /// The team's own tally, which holds nothing of use.
  static Tally placeholder() { return {.trajectories = 0, .columns = {{}}, .counters = {}}; }

  /// It holds so much that it is time to collect.
  [[nodiscard]] bool is_full() const { return held_bytes_ > most_held_bytes; }

  /// All ranks call it together at a pause, when the pass has the tasks `done`. The root passes the
  /// tallies that earlier pauses and passes left of the same points, and its `pool`.
  ///
  /// The root gets one part for each of these points: a FinishedPoint if `done` completes it, and
  /// else a PointTally. The key after the last point has the pool.
  KeyedParts collect(Range done, KeyedParts earlier, const std::string& pool);

 private:
  static constexpr std::size_t most_held_bytes = std::size_t{128} << 20;

  /// This rank's tasks of one point.
  struct Held {
    std::uint64_t tasks = 0;
    std::shared_ptr<const PointMeasures> measures;
    std::optional<PointTally> tally;  // until the rank has moved on to a later point
    std::string packed;
  };

  Experiment experiment();
  void take(Range tasks);
  void pack(Held& held);
  void merge(KeyedParts& parts);
  void finish(Range done, KeyedParts& parts);

  World& world_;
  const Tasks& tasks_;
  std::mutex mutex_;                             // guards the next
  std::map<std::uint64_t, TaskResult> sampled_;  // a stop may yet discard these
  std::map<std::uint64_t, Held> held_;           // by point
  std::atomic<std::size_t> held_bytes_ = 0;
  Team team_;  // the last member, so that its threads end first
};

}  // namespace faultline::planning
