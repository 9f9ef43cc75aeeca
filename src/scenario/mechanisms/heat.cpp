// Heat: the GPUs' temperature follows their power, and changes their speed and failure rate.

#include "scenario/mechanism.hpp"

namespace faultline {
namespace {

Keys heat_keys(HeatSpec& heat) {
  constexpr types::Number celsius{-50, 150};
  return {
      key("inlet", heat.inlet, types::Numbers{celsius, 256},
          "Temperature of the coolant, in degrees Celsius. A list is repeated over the racks, in "
          "order."),
      key("rise", heat.rise, types::Number{0.1, 150},
          "Degrees by which a GPU at peak power is hotter than the coolant. Better cooling lowers "
          "it."),
      key("throttle", heat.throttle, celsius,
          "A GPU lowers its clock to stay below this temperature."),
      key("reference", heat.reference, celsius,
          "The GPU temperature at which the modes have their stated rates."),
      key("activation_energy", heat.activation_energy, types::Number{0, 2},
          "Activation energy in Arrhenius's law, in eV, for the GPU modes that give none."),
      key("reference_swing", heat.reference_swing, types::Number{0.1, 150},
          "The difference in degrees between idle and busy for which a mode's `cycles` is stated."),
      key("fatigue_exponent", heat.fatigue_exponent, types::Number{0.1, 10},
          "The Coffin-Manson exponent: wear grows with the temperature swing to this power."),
  };
}

void declare_heat(Scenario& scenario, Tables& tables) {
  tables.add_optional({"heat"}, scenario.heat, heat_keys);
}

void check_heat(const Scenario& scenario, Checker& checker) {
  if (scenario.heat && scenario.heat->inlet.size() > 1) {
    checker.require_unit(Unit::rack, "heat.inlet");
  }
}

}  // namespace

Mechanism heat_mechanism() { return {.tables = declare_heat, .check = check_heat}; }

}  // namespace faultline
