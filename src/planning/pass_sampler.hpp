#pragma once

#include "faultline/runner/sampling.hpp"
#include "planning/pass.hpp"

// The root has all ranks sample one pass after another. The others assist() until it dismisses
// them.

namespace faultline::planning {

struct Snapshots {
  std::function<bool()> is_due;
  std::function<void()> take;
};

/// Samples the rest of `wanted` into the state's pass, or less if it is stopped. Throws
/// std::runtime_error after an error on any rank.
void sample_pass(World& world, const Resources& resources, const Tasks& tasks, Range wanted,
                 DesignState& state, const Snapshots& snapshots, const RunEvents& events);

void assist(World& world, int threads, const RunEvents& events);
void dismiss(World& world);

}  // namespace faultline::planning
