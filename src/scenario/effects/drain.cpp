#include "faultline/scenario/effect.hpp"

namespace faultline {

/// Maintenance, or a fault that gives warning. No work is lost.
EffectRule drain_effect() {
  return {.name = "drain", .reaction = Reaction::saves_and_stops, .announced = true};
}

}  // namespace faultline
