#include "faultline/scenario/effect.hpp"

namespace faultline {

/// A straggler. All ranks run at the speed of the slowest.
EffectRule slow_effect() {
  return {.name = "slow",
          .reaction = Reaction::runs_on,
          .syndrome = Syndrome::slow_computation,
          .slows = true};
}

}  // namespace faultline
