#pragma once

#include "faultline/scenario/effect.hpp"

namespace faultline::effect {

/// The job makes no progress, but looks alive.
inline constexpr EffectRule hang{.name = "hang",
                                 .reaction = Reaction::stops,
                                 .syndrome = Syndrome::communication_hang,
                                 .silent = true};

}  // namespace faultline::effect
