#pragma once

#include "faultline/scenario/effect.hpp"

namespace faultline::effect {

/// Maintenance, or a fault that gives warning. No work is lost.
inline constexpr EffectRule drain{
    .name = "drain", .reaction = Reaction::saves_and_stops, .announced = true};

}  // namespace faultline::effect
