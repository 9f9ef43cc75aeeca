#include "faultline/scenario/effect.hpp"

namespace faultline {

/// Silent data corruption: all work and checkpoints from the fault on are worthless.
EffectRule corrupt_effect() {
  return {.name = "corrupt", .reaction = Reaction::runs_on, .taints = true};
}

}  // namespace faultline
