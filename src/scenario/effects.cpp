// A new effect is one file in effects/, and one line at the end of the list here.

#include <array>

#include "faultline/core/extern.hpp"
#include "faultline/scenario/effect.hpp"

namespace faultline {

/// The rules are in the order of the enumerators of Effect.
std::span<const EffectRule> effect_rules() {
  using MakeEffect = EffectRule();
  static const std::array rules{
      FAULTLINE_EXTERN(MakeEffect, crash_effect)(), FAULTLINE_EXTERN(MakeEffect, hang_effect)(),
      FAULTLINE_EXTERN(MakeEffect, slow_effect)(),  FAULTLINE_EXTERN(MakeEffect, corrupt_effect)(),
      FAULTLINE_EXTERN(MakeEffect, drain_effect)(), FAULTLINE_EXTERN(MakeEffect, heat_effect)(),
  };
  return rules;
}

}  // namespace faultline
