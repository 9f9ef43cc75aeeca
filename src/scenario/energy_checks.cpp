#include <fmt/format.h>

#include "scenario/checker.hpp"

namespace faultline {
namespace {

void check_power(const PowerSpec& power, Checker& checker) {
  if (power.idle >= power.peak) {
    checker.report("power.idle",
                   fmt::format("{} W is not below power.peak, {} W", power.idle, power.peak),
                   "give both for one GPU");
  }
  if (power.cap && *power.cap <= power.idle) {
    checker.report("power.cap",
                   fmt::format("{} W is not above power.idle, {} W", *power.cap, power.idle),
                   "raise it; it is in watts for one GPU");
  }
}

void check_heat_of_mode(const Scenario& scenario, const FailureSpec& mode, Checker& checker) {
  const std::string key = mode.key() + ".";
  const bool in_node = mode.unit == Unit::gpu || mode.unit == Unit::node;
  const bool heats = rule_of(mode.effect).reaction == Reaction::runs_hot;
  for (const char* name : {"activation_energy", "cycles"}) {
    checker.only_if(scenario.heat.has_value(), key + name, "heat is off", "add a table [heat]");
    checker.only_if(in_node, key + name, "applies only to the faults of a GPU or a node",
                    "remove it");
  }
  checker.only_if(heats, key + "heats", "only a cooling fault heats", R"(set effect = "heat")");
  if (!heats) return;
  checker.only_if(scenario.heat.has_value(), key + "effect", "heat is off", "add a table [heat]");
  checker.only_if(mode.unit == Unit::rack || mode.unit == Unit::pod || mode.unit == Unit::cluster,
                  key + "unit", "a cooling fault heats whole racks",
                  R"(use "rack", "pod" or "cluster")");
  checker.only_if(false, key + "burst", "a cooling fault heats whole racks", "remove it");
  if (!checker.given(key + "heats")) {
    checker.report(key + "heats", "missing", "add it, as the degrees that the inlet gains");
  }
  if (!mode.repair && !checker.unread(key + "repair")) {
    checker.report(key + "repair", "a cooling fault lasts until it is repaired",
                   "give a duration or a distribution");
  }
}

}  // namespace

void check_energy(const Scenario& scenario, Checker& checker) {
  if (scenario.power && !checker.unread("power")) check_power(*scenario.power, checker);
  if (scenario.heat && scenario.heat->inlet.size() > 1) {
    checker.require_unit(Unit::rack, "heat.inlet");
  }
  checker.only_if(checker.given("job.work"), "cost.tokens", "a job without work has no tokens",
                  "add job.work");
  for (const FailureSpec& mode : scenario.failures) {
    if (checker.unread(mode.key() + ".unit") || checker.unread(mode.key() + ".effect")) continue;
    check_heat_of_mode(scenario, mode, checker);
  }
}

}  // namespace faultline
