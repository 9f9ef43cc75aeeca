// Power: what the GPUs and their hosts draw, and the cap that lowers the GPUs' clock.

#include <fmt/format.h>

#include "scenario/mechanism.hpp"

namespace faultline {
namespace {

Keys power_keys(PowerSpec& power) {
  constexpr types::Number watts{0, 1e6};
  return {
      key("peak", power.peak, types::Number{1, 1e6},
          "Watts of one GPU at full load (its TDP). A workload supplies this."),
      key("idle", power.idle, watts, "Watts of one idle GPU. A workload supplies this."),
      key("utilisation", power.utilisation, types::Number{0.01, 1},
          "A computing GPU's power, from 0 (idle) to 1 (peak). A workload supplies this."),
      key("cap", power.cap, watts,
          "Most watts that one GPU may draw. It lowers its clock to comply."),
      key("compute_share", power.compute_share, probability,
          "Share of a step that takes longer when the clock falls. A workload supplies this."),
      key("host", power.host, watts, "Watts of the rest of a node and the network, for each GPU."),
      key("pue", power.pue, types::Number{1, 10},
          "Power usage effectiveness: the site's energy divided by that of its computers."),
  };
}

Keys past_power_keys(PastPower& past) {
  constexpr types::Number watts{0, 1e8};
  return {
      required(key(
          "idle", past.idle, watts,
          "Watts at the site's meter for each idle GPU before today, with its host and cooling.")),
      required(key("busy", past.busy, watts, "The same while the job computed.")),
      key("pace", past.pace, types::Number{1, 5},
          "How many times as long the work took for a power cap or heat, before today."),
  };
}

void declare_power(Scenario& scenario, Tables& tables) {
  tables.add_optional({"power"}, scenario.power, power_keys);
  if (scenario.today)
    tables.add_optional({"today", "power"}, scenario.today->power, past_power_keys);
}

void check_past_power(const Scenario& scenario, Checker& checker) {
  if (!scenario.today || !scenario.today->power || checker.invalid("today.power")) return;
  checker.refuse_unless(scenario.needs_power() || scenario.cost, "today.power",
                        "no energy is counted from today", "add a table [power]");
  const PastPower& past = *scenario.today->power;
  if (past.busy < past.idle) {
    checker.report("today.power.busy",
                   fmt::format("{} W is below today.power.idle, {} W", past.busy, past.idle),
                   "give both for one GPU");
  }
}

void check_power(const Scenario& scenario, Checker& checker) {
  check_past_power(scenario, checker);
  if (!scenario.power || checker.invalid("power")) return;
  const PowerSpec& power = *scenario.power;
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

}  // namespace

Mechanism power_mechanism() { return {.tables = declare_power, .check = check_power}; }

}  // namespace faultline
