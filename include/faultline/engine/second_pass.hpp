#pragma once

#include <atomic>
#include <functional>

#include "faultline/engine/model.hpp"
#include "faultline/engine/outcome.hpp"
#include "faultline/random/stream.hpp"

namespace faultline {

/// Samples a trajectory again, for results that are too costly for the main loop. Each thread has
/// its own. It may give up and return false once the flag is set.
using SecondPass = std::function<bool(TrajectoryKey, const std::atomic<bool>&, SecondPassResults&)>;

/// Makes a SecondPass for the model that is sampled. Under a prior, each trajectory has another.
using SecondPassFactory = std::function<SecondPass(const Scenario&, const Model&)>;

}  // namespace faultline
