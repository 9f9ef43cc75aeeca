#pragma once

#include <string>
#include <vector>

#include "faultline/engine/model.hpp"
#include "faultline/engine/second_pass.hpp"

namespace faultline {

using MissTest = std::function<bool(const Outcome&)>;

/// At least this share of the tilted trajectories is left plain, so no weight is above its inverse.
inline constexpr double plain_share = 0.05;

/// Finds SecondPassResults::weighted_miss, whose mean is the chance of a miss, by importance
/// sampling.
SecondPassFactory rare_miss_pass(const Model& model, MissTest missed, std::uint64_t seed);

/// If not, the mode's faults come as often as in plain sampling.
bool can_tilt(const Model& model, const Mode& mode);

/// Some restart can both fail and work, so the tilt acts on the ladder.
bool tilts_ladder(const Model& model);

/// The chances that the tilt leaves alone, in words. A miss that needs bad luck in them is seen no
/// more often than in plain sampling.
std::vector<std::string> untilted_chances(const Model& model);

}  // namespace faultline
