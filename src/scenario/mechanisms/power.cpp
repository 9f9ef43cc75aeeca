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

void declare_power(Scenario& scenario, Tables& tables) {
  tables.add_optional({"power"}, scenario.power, power_keys);
}

void check_power(const Scenario& scenario, Checker& checker) {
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
