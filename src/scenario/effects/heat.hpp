#pragma once

#include "faultline/scenario/effect.hpp"

namespace faultline::effect {

/// A fault of the cooling, which throttles its racks and makes them fail more often.
inline constexpr EffectRule heat{.name = "heat", .reaction = Reaction::runs_hot};

}  // namespace faultline::effect
