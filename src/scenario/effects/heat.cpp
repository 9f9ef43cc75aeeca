#include "faultline/scenario/effect.hpp"

namespace faultline {

/// A fault of the cooling, which throttles its racks and makes them fail more often.
EffectRule heat_effect() { return {.name = "heat", .reaction = Reaction::runs_hot}; }

}  // namespace faultline
