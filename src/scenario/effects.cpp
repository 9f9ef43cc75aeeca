#include <array>

#include "scenario/effects/corrupt.hpp"
#include "scenario/effects/crash.hpp"
#include "scenario/effects/drain.hpp"
#include "scenario/effects/hang.hpp"
#include "scenario/effects/heat.hpp"
#include "scenario/effects/slow.hpp"

namespace faultline {

std::span<const EffectRule> effect_rules() {
  // A new one goes last, as the enumerators of Effect are places in this list.
  static constexpr std::array rules{effect::crash,   effect::hang,  effect::slow,
                                    effect::corrupt, effect::drain, effect::heat};
  return rules;
}

}  // namespace faultline
