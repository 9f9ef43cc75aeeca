#pragma once

#include <string>
#include <vector>

#include "faultline/engine/model.hpp"
#include "faultline/engine/outcome.hpp"
#include "faultline/engine/second_pass.hpp"

namespace faultline {

using MissTest = std::function<bool(const Outcome&)>;

/// Importance sampling draws at least this share of trajectories from the unchanged model. That
/// makes it a defensive mixture, in which no weight exceeds 1 / plain_share.
inline constexpr double plain_share = 0.05;

/// Finds Outcome::weighted_miss, whose mean is the chance of a miss, by importance sampling.
SecondPassFactory rare_miss_pass(const Model& model, MissTest missed, std::uint64_t seed);

/// Whether importance sampling can raise the mode's hazard. If not, its faults come as often as in
/// plain sampling.
bool can_tilt(const Model& model, const Mode& mode);

/// Whether some restart can both fail and work, so that the tilt acts on the ladder.
bool tilts_ladder(const Model& model);

/// The chances that the tilt leaves alone, in words. A miss that needs bad luck in them is seen no
/// more often than in plain sampling.
std::vector<std::string> untilted_chances(const Model& model);

}  // namespace faultline
