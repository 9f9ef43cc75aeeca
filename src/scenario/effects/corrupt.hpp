#pragma once

#include "faultline/scenario/effect.hpp"

namespace faultline::effect {

/// Silent data corruption: all work and checkpoints from the fault on are worthless.
inline constexpr EffectRule corrupt{
    .name = "corrupt", .reaction = Reaction::runs_on, .taints = true};

}  // namespace faultline::effect
