#pragma once

#include <atomic>
#include <functional>

#include "faultline/engine/model.hpp"
#include "faultline/engine/outcome.hpp"
#include "faultline/random/stream.hpp"

namespace faultline {

/// One thread's means of taking a second look at a trajectory, for what the first cannot afford
/// to find out. It may give up, with false, once the flag is set.
using SecondPass = std::function<bool(TrajectoryKey, const std::atomic<bool>&, SecondPassResults&)>;

/// It is given the model that is sampled, which under a prior is another for each trajectory.
using SecondPassFactory = std::function<SecondPass(const Scenario&, const Model&)>;

}  // namespace faultline
