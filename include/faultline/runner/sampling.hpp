#pragma once

#include <functional>
#include <string>

#include "faultline/parallel/team.hpp"
#include "faultline/runner/request.hpp"

// How the ranks of a run or a study keep in step. All ranks call each of these together.

namespace faultline {

/// Runs `step` on the root and gives all ranks what it returned. If it throws, all ranks throw:
/// an InputError for an InputError, and a RunError for anything else.
std::string on_root(World& world, const std::function<std::string()>& step);

/// Runs `step` on every rank. If it throws on any, all ranks throw a RunError.
void on_every_rank(World& world, const std::function<void()>& step);

struct Resources {
  int threads;  // of this rank
  Execution execution;
};

Resources resources_for(World& world, std::optional<int> threads);

struct SamplingPlan {
  SamplingHooks hooks;

  /// Asked on the root before the start and at every pause. An empty range ends the sampling.
  std::function<Range()> next_range;

  /// Called on the root at every pause after which sampling goes on, to take a snapshot.
  std::function<void()> before_going_on = [] {};

  /// Called on every rank at every pause and at the end. It may throw RunError on all ranks.
  std::function<void(const SamplingEnd&)> after_sampling = [](const SamplingEnd&) {};
};

/// Samples into the root's `tally` until the plan has nothing left or the sampling is stopped.
/// What the root's parts of the plan throw ends it like any other error.
SamplingEnd sample_until_done(World& world, Team& team, Tally& tally, const SamplingPlan& plan);

}  // namespace faultline
