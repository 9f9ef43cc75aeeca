#pragma once

#include "faultline/scenario/energy.hpp"

// Power, temperature and hazard of one GPU. docs/model/energy.md has the formulas.
namespace faultline {

/// How a GPU runs while the job computes.
struct OperatingPoint {
  double watts = 0;
  double pace = 1;  // the time that an hour of work takes
  double busy_celsius = 0;
  double idle_celsius = 0;
};

/// The operating point under the power cap alone, for a scenario without `[heat]`.
OperatingPoint operating_point(const PowerSpec& power);

OperatingPoint operating_point(const PowerSpec& power, const HeatSpec& heat, double inlet);

/// The hazard at one temperature over that at the reference.
double arrhenius_factor(double activation_energy, double celsius, double reference_celsius);

}  // namespace faultline
