#include <fmt/format.h>

#include <algorithm>

#include "faultline/core/limits.hpp"
#include "faultline/core/text.hpp"
#include "scenario/checker.hpp"

namespace faultline {
namespace {

void check_clustering(const Scenario& scenario, const FailureSpec& mode, Checker& checker) {
  const std::string key = mode.key() + ".";
  const bool in_node = mode.unit == Unit::gpu || mode.unit == Unit::node;
  checker.only_if(!in_node && mode.unit != Unit::job, key + "burst",
                  "a burst takes several nodes of one unit",
                  R"(set unit to "rack", "pod" or "cluster")");
  checker.only_if(checker.given(key + "burst") || !mode.adjacent.value_or(false), key + "adjacent",
                  "the mode has no bursts", "add burst, as in burst = 18");
  checker.only_if((checker.given(key + "burst") && !mode.staged) || !mode.together.value_or(false),
                  key + "together", "applies only to bursts whose repair is not staged",
                  "add burst and a time for repair, or remove it");
  for (const char* name : {"spread", "lemon_factor"}) {
    checker.only_if(in_node, key + name, "applies only to the faults of a GPU or a node",
                    "remove it");
  }
  if (mode.spread && in_node) checker.require_unit(Unit::rack, key + "spread");
  checker.only_if(scenario.lemons.has_value(), key + "lemon_factor", "there are no lemons",
                  "add a table [lemons]");
  checker.only_if(!mode.burst || mode.idle_factor == 1, key + "idle_factor",
                  "a burst strikes busy and idle nodes alike", "remove idle_factor");
}

void check_schedule(const FailureSpec& mode, Checker& checker) {
  const std::string key = mode.key() + ".";
  checker.only_if(checker.given(key + "every"), key + "first", "the mode has no schedule",
                  "give every in place of its rate");
  if (!mode.every && !mode.log && !mode.cycles) return;
  const std::string what = fmt::format("does not apply to a mode with {}", mode.every ? "every"
                                                                           : mode.log ? "a log"
                                                                                      : "cycles");
  for (const char* name : {"burst", "spread", "lemon_factor", "activation_energy"})
    checker.only_if(false, key + name, what, "remove it");
  checker.only_if(mode.idle_factor == 1, key + "idle_factor", what, "remove it");
}

void check_log(const Scenario& scenario, const FailureSpec& mode, Checker& checker) {
  const std::string key = mode.key() + ".";
  checker.only_if(mode.unit == Unit::node, key + "unit", "a log holds the faults of nodes",
                  R"(use "node")");
  checker.only_if(false, key + "repair", "the log has the times in repair", "remove it");
  checker.only_if(scenario.replay.has_value(), key + "log",
                  "nothing says how large and long the log is", "add a table [replay]");
  if (!scenario.replay || checker.unread("replay")) return;
  const ReplaySpec& replay = *scenario.replay;
  const auto outside =
      std::find_if(mode.log->begin(), mode.log->end(), [&](const LoggedFault& fault) {
        return fault.node >= replay.nodes || fault.time > replay.span;
      });
  if (outside == mode.log->end()) return;
  checker.report(
      key + "log",
      fmt::format("entry {} is of node {} at {}, but the log has nodes 0 to {} and lasts {}",
                  outside - mode.log->begin() + 1, outside->node, exact_text(outside->time),
                  replay.nodes - 1, exact_text(replay.span)),
      "raise replay.nodes or replay.span");
}

void check_effect(const FailureSpec& mode, Checker& checker) {
  const std::string key = mode.key() + ".";
  const EffectRule& own = rule_of(mode.effect);
  using Rule = const EffectRule&;
  const auto only_for = [&](const char* name, bool (*takes_it)(Rule)) {
    std::vector<std::string> others;
    for (Rule rule : effect_rules()) {
      if (takes_it(rule)) others.push_back(in_quotes(rule.name));
    }
    checker.only_if(takes_it(own), key + name,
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

void check_repair(const Scenario& scenario, const FailureSpec& mode, Checker& checker) {
  const auto& stages = scenario.repair.stages;
  const std::string key = mode.key() + ".repair";
  checker.only_if(mode.unit != Unit::job, key, "a job is never repaired",
                  "remove repair, or use restart for the time that it takes to come back");
  checker.only_if(!mode.staged || stages[0] || stages[1], key, "there is no stage that repairs",
                  "add a table [repair.automatic] or [repair.manual], or give a time here");
}

}  // namespace

void check_mode(const Scenario& scenario, const FailureSpec& mode, Checker& checker) {
  if (mode.name.empty() || mode.name.size() > limits::name_bytes ||
      printable(mode.name) != mode.name) {
    checker.report(mode.key(), "not a usable name",
                   fmt::format("use 1 to {} bytes with no control characters", limits::name_bytes));
  }
  checker.require_unit(mode.unit, mode.key() + ".unit");
  check_repair(scenario, mode, checker);
  check_schedule(mode, checker);
  if (mode.log) check_log(scenario, mode, checker);
  if (!checker.unread(mode.key() + ".unit")) check_clustering(scenario, mode, checker);
  if (!checker.unread(mode.key() + ".effect")) check_effect(mode, checker);
}

}  // namespace faultline
