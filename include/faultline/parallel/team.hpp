#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "faultline/core/range.hpp"
#include "faultline/parallel/experiment.hpp"
#include "faultline/parallel/world.hpp"

namespace faultline {

class Workers;

/// How the caller follows and steers the sampling. Each hook is optional.
struct SamplingHooks {
  /// Asked on every rank. True on any of them stops all at once.
  std::function<bool()> should_stop;

  /// Asked on the root, with the end of the trajectories that are done. True ends the sampling as
  /// soon as the work in hand is done.
  std::function<bool(std::uint64_t)> should_pause;

  /// Asked on every rank. True on any of them pauses all, so that the rank can free its memory.
  std::function<bool()> is_full;

  /// Gets the kept columns of this rank's trajectories, row by row, with ranges in any order. On
  /// the root it also gets those of the ranks that lack this hook. It may get rows beyond a stop.
  std::function<void(Range, std::span<const double>)> keep_rows;

  /// Gets each report on the root, with its number, in the same manner.
  std::function<void(std::uint64_t, std::string_view)> keep_report;
};

/// Where and why sampling ended. It is the same on every rank.
struct SamplingEnd {
  std::uint64_t end = 0;  // all trajectories before it are tallied, and none after
  bool stopped = false;
  std::string error;  // of the rank that stopped it, if it did so for an error
};

/// All threads of all ranks, at work on one experiment.
class Team {
 public:
  Team(World& world, int threads, Experiment experiment);
  ~Team();
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;

  /// Samples `wanted`, or a first part of it, into the root's `tally`. All ranks call it together.
  SamplingEnd sample(Range wanted, Tally& tally, const SamplingHooks& hooks = {});

  /// Calls `work` with each number below `count`, on this rank's threads.
  void for_each(std::size_t count, const std::function<void(std::size_t)>& work);

 private:
  World& world_;
  Experiment experiment_;
  std::unique_ptr<Workers> workers_;
};

/// Ends the threads that earlier teams left idle, unless some are still at work. The child of a
/// fork would wait for them for ever.
void join_idle_threads();

}  // namespace faultline
