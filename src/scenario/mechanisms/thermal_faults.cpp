// Failure modes that involve [heat]: cooling faults, fatigue, and rates that rise with heat.

#include "scenario/mechanism.hpp"

namespace faultline {
namespace {

Keys thermal_fault_keys(FailureSpec& mode) {
  return {
      key("heats", mode.heats, types::Number{0, 100},
          "For the effect heat: degrees that the fault adds to the inlet of its racks until it is "
          "repaired."),
      key("activation_energy", mode.activation_energy, types::Number{0, 2},
          "Overrides heat.activation_energy. For a node mode the default is 0."),
  };
}

void check_heat_of_mode(const Scenario& scenario, const FailureSpec& mode, const std::string& key,
                        Checker& checker) {
  if (checker.invalid(key + "unit") || checker.invalid(key + "effect")) return;
  const bool heats = rule_of(mode.effect).reaction == Reaction::runs_hot;
  for (const char* name : {"activation_energy", "cycles"}) {
    checker.refuse_unless(scenario.heat.has_value(), key + name, "the scenario does not model heat",
                          "add a table [heat]");
    checker.refuse_unless(is_gpu_or_node(mode.unit), key + name,
                          "applies only to the faults of a GPU or a node", "remove it");
  }
  checker.refuse_unless(heats, key + "heats", "applies only to a cooling fault",
                        R"(set effect = "heat")");
  if (!heats) return;
  checker.refuse_unless(scenario.heat.has_value(), key + "effect",
                        "the scenario does not model heat", "add a table [heat]");
  checker.refuse_unless(
      mode.unit == Unit::rack || mode.unit == Unit::pod || mode.unit == Unit::cluster, key + "unit",
      "a cooling fault heats whole racks", R"(use "rack", "pod" or "cluster")");
  checker.refuse(key + "burst", "a cooling fault heats whole racks", "remove it");
  if (!checker.given(key + "heats")) {
    checker.report(key + "heats", "missing", "add it, as the degrees that the inlet gains");
  }
  if (!mode.repair && !checker.invalid(key + "repair")) {
    checker.report(key + "repair", "a cooling fault lasts until it is repaired",
                   "give a duration or a distribution");
  }
}

}  // namespace

Mechanism thermal_faults_mechanism() {
  return {.mode_keys = thermal_fault_keys, .check_mode = check_heat_of_mode};
}

}  // namespace faultline
