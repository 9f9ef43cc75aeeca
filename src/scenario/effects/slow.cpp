#include "faultline/scenario/effect.hpp"

namespace faultline {

/// A straggler. The slowest rank sets the pace of all.
EffectRule slow_effect() {
  return {.name = "slow",
          .reaction = Reaction::runs_on,
          .syndrome = Syndrome::slow_computation,
          .slows = true};
}

}  // namespace faultline
