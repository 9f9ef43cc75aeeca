#pragma once

#include <optional>

#include "engine/rare/tilt.hpp"
#include "faultline/engine/rare.hpp"

namespace faultline {

/// Fits a tilt by the multilevel cross-entropy method, on pilot trajectories that depend only on
/// the seed. Returns nothing if it is cancelled.
std::optional<Tilt> choose_tilt(const Channels& channels, const MissTest& missed,
                                std::uint64_t seed, const std::atomic<bool>& cancelled);

}  // namespace faultline
