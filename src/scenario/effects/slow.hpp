#pragma once

#include "faultline/scenario/effect.hpp"

namespace faultline::effect {

/// A straggler. The slowest rank sets the pace of all.
inline constexpr EffectRule slow{.name = "slow",
                                 .reaction = Reaction::runs_on,
                                 .syndrome = Syndrome::slow_computation,
                                 .slows = true};

}  // namespace faultline::effect
