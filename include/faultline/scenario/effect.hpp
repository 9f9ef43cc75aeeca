#pragma once

#include <span>
#include <string_view>

#include "faultline/scenario/recovery.hpp"

namespace faultline {

/// A place in effect_rules(). An effect needs a name here only for programs that spell it.
enum class Effect { crash, hang, slow, corrupt, drain, heat };

/// What a job does at the instant of a fault.
enum class Reaction {
  stops,            // and loses what is not saved
  saves_and_stops,  // then stays down for the mode's `window`
  runs_on,          // until the fault is found, with the chance `found`
  runs_hot,         // the unit stays in the job while its cooling is repaired
};

/// All that an effect means. The checks of a scenario and the engine know nothing else of it.
struct EffectRule {
  std::string_view name;
  Reaction reaction;
  Syndrome syndrome = Syndrome::none;  // by default; with none, C4D never sees it
  bool silent = false;                 // by default only the collective timeout reveals it
  bool announced = false;              // its unit is known, so by default nobody looks for it

  // While the job runs on:
  bool slows = false;   // by the mode's `slowdown`
  bool taints = false;  // its work is rolled back when the fault is found

  /// It is diagnosed while the job computes, and may clear by itself.
  [[nodiscard]] constexpr bool straggles() const {
    return reaction == Reaction::runs_on && !taints;
  }
};

std::span<const EffectRule> effect_rules();

inline const EffectRule& rule_of(Effect effect) {
  return effect_rules()[static_cast<std::size_t>(effect)];
}

}  // namespace faultline
