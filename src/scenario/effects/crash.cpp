#include "faultline/scenario/effect.hpp"

namespace faultline {

/// A process dies. To its peers it is a rank that never enters the next collective.
EffectRule crash_effect() {
  return {
      .name = "crash", .reaction = Reaction::stops, .syndrome = Syndrome::non_communication_hang};
}

}  // namespace faultline
