// The keys that only some values of a mode's `effect` take. ../effects/ defines the effects.

#include <fmt/format.h>

#include "faultline/core/text.hpp"
#include "scenario/mechanism.hpp"

namespace faultline {
namespace {

Keys effect_keys(FailureSpec& mode) {
  return {
      key("window", mode.window, any_time,
          "For the effect drain: the maintenance window. The restart begins no sooner than this "
          "after the event."),
      key("slowdown", mode.slowdown, types::Number{1, 1e6},
          "For the effect slow: work takes this many times as long."),
      key("duration", mode.duration, random_time,
          "For the effect slow: computing time until the straggler recovers by itself. By default "
          "it never does."),
      key("found", mode.found, probability,
          "For the effects slow and corrupt: chance that the fault is ever found. By default 1."),
  };
}

void check_effect(const Scenario& /*scenario*/, const FailureSpec& mode, const std::string& key,
                  Checker& checker) {
  if (checker.invalid(key + "effect")) return;
  const EffectRule& own = rule_of(mode.effect);
  using Rule = const EffectRule&;
  const auto only_for = [&](const char* name, bool (*takes_it)(Rule)) {
    std::vector<std::string> others;
    for (Rule rule : effect_rules()) {
      if (takes_it(rule)) others.push_back(in_quotes(rule.name));
    }
    checker.refuse_unless(takes_it(own), key + name,
                          fmt::format("does not apply to the effect {}", in_quotes(own.name)),
                          fmt::format("remove it, or set effect to {}", listed(others)));
  };
  only_for("slowdown", [](Rule rule) { return rule.slows; });
  only_for("duration", [](Rule rule) { return rule.straggles(); });
  only_for("found", [](Rule rule) { return rule.reaction == Reaction::runs_on; });
  only_for("window", [](Rule rule) { return rule.reaction == Reaction::saves_and_stops; });
  only_for("syndrome", [](Rule rule) { return rule.syndrome != Syndrome::none; });
  if (own.slows && !checker.given(key + "slowdown")) {
    checker.report(key + "slowdown", "missing",
                   "add it, as in slowdown = 1.3 for steps that take 30% longer");
  }
}

}  // namespace

Mechanism effects_mechanism() { return {.mode_keys = effect_keys, .check_mode = check_effect}; }

}  // namespace faultline
