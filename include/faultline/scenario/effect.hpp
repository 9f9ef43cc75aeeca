#pragma once

#include <span>
#include <string_view>

#include "faultline/scenario/recovery.hpp"

namespace faultline {

/// An index into effect_rules(). An effect needs an enumerator only if C++ code refers to it.
enum class Effect { crash, hang, slow, corrupt, drain, heat };

/// What a job does at the instant of a fault.
enum class Reaction {
  stops,            // it stops, and loses its unsaved work
  saves_and_stops,  // it checkpoints, and stays down for the mode's `window`
  runs_on,          // it keeps running until the fault is found, if ever
  runs_hot,         // it keeps running, hotter, until the cooling is repaired
};

/// Defines an effect. The scenario's checks and the engine know an effect only by this rule.
struct EffectRule {
  std::string_view name;
  Reaction reaction;
  Syndrome syndrome = Syndrome::none;  // the default; C4D never sees `none`
  bool silent = false;                 // only the collective timeout reveals it, by default
  bool announced = false;              // the unit is known, so by default it needs no diagnosis

  // These two apply while the job keeps running with the fault.
  bool slows = false;   // work takes the mode's `slowdown` times as long
  bool taints = false;  // work is corrupt, and is rolled back when the fault is found

  /// Whether the fault is a straggler: it is diagnosed while the job computes, and may clear
  /// itself.
  [[nodiscard]] constexpr bool straggles() const {
    return reaction == Reaction::runs_on && !taints;
  }
};

std::span<const EffectRule> effect_rules();

inline const EffectRule& rule_of(Effect effect) {
  return effect_rules()[static_cast<std::size_t>(effect)];
}

}  // namespace faultline
