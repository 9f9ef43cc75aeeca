#pragma once

#include "faultline/scenario/effect.hpp"

namespace faultline::effect {

/// A process dies. To its peers it is a rank that never enters the next collective.
inline constexpr EffectRule crash{
    .name = "crash", .reaction = Reaction::stops, .syndrome = Syndrome::non_communication_hang};

}  // namespace faultline::effect
