#include "faultline/scenario/effect.hpp"

namespace faultline {

/// The job makes no progress, but looks alive.
EffectRule hang_effect() {
  return {.name = "hang",
          .reaction = Reaction::stops,
          .syndrome = Syndrome::communication_hang,
          .silent = true};
}

}  // namespace faultline
