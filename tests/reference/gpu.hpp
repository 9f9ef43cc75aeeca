#pragma once

#include <cmath>

#include "reference/world.hpp"

namespace faultline::reference {

/// The power, speed and temperature of the GPUs of one node.
struct Gpu {
  Gpu(const World& world, std::size_t node, bool with_cooling_faults)
      : power(world.power), heat(world.heat), inlet(inlet_of(world, node)) {
    double heats = 0;
    for (const Incident& fault : world.cooling_faults) {
      if (with_cooling_faults && fault.span.has(node)) heats = std::max(heats, *fault.mode->heats);
    }
    inlet += heats;
    const double unthrottled = power.idle + power.utilisation * (power.peak - power.idle);
    watts = std::min(unthrottled, power.cap.value_or(HUGE_VAL));
    if (world.scenario.heat)
      watts = std::min(watts, (heat.throttle - inlet) / heat.rise * power.peak);
    const double share = (watts - power.idle) / (unthrottled - power.idle);
    const double clock = share == 1 ? 1 : std::max(0.2, std::cbrt(share));
    watts = power.idle + clock * clock * clock * (unthrottled - power.idle);
    pace = 1 - power.compute_share + power.compute_share / clock;
  }

  static Gpu hottest_at_start(const World& world) {
    const Scenario& scenario = world.scenario;
    std::int64_t end = scenario.job.nodes;
    if (scenario.locality) {
      const std::int64_t each = scenario.locality->nodes;
      end = (end / each - 1) * scenario.cluster.nodes_in(scenario.locality->unit) + each;
    }
    std::size_t hottest = 0;
    for (std::size_t node = 1; scenario.heat && node < static_cast<std::size_t>(end); ++node) {
      if (inlet_of(world, node) > inlet_of(world, hottest)) hottest = node;
    }
    return {world, hottest, false};
  }

  static double inlet_of(const World& world, std::size_t node) {
    const auto rack =
        node / static_cast<std::size_t>(world.scenario.cluster.nodes_per_rack.value_or(1));
    return world.heat.inlet[rack % world.heat.inlet.size()];
  }

  [[nodiscard]] double celsius(bool busy) const {
    return inlet + heat.rise * (busy ? watts : power.idle) / power.peak;
  }

  [[nodiscard]] double hazard_factor(const FailureSpec& mode, bool busy) const {
    const double energy =
        mode.activation_energy.value_or(mode.unit == Unit::gpu ? heat.activation_energy : 0);
    return std::exp(energy * 11604.518 *
                    (1 / (heat.reference + 273.15) - 1 / (celsius(busy) + 273.15)));
  }

  const PowerSpec& power;
  const HeatSpec& heat;
  double inlet;
  double watts;
  double pace;
};

}  // namespace faultline::reference
