#pragma once

#include <atomic>
#include <functional>
#include <optional>

#include "faultline/random/stream.hpp"

namespace faultline {

/// Samples a trajectory again under importance sampling, and gives Outcome::weighted_miss. It gives
/// nothing if the flag was set meanwhile. Each thread has its own.
using SecondPass = std::function<std::optional<double>(TrajectoryKey, const std::atomic<bool>&)>;

using SecondPassFactory = std::function<SecondPass()>;

}  // namespace faultline
