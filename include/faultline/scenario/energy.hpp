#pragma once

#include <optional>
#include <vector>

// The tables of a scenario on power and heat. docs/model/energy.md says where the
// defaults are from.
namespace faultline {

/// All powers are in watts for one GPU.
struct PowerSpec {
  double peak = 700;
  double idle = 100;
  double utilisation = 0.85;
  std::optional<double> cap;
  double compute_share = 0.7;
  double host = 250;
  double pue = 1.2;
};

/// Temperatures are in degrees Celsius.
struct HeatSpec {
  std::vector<double> inlet{25};
  double rise = 45;
  double throttle = 85;
  double reference = 65;
  double activation_energy = 0.5;
  double reference_swing = 33;
  double fatigue_exponent = 2;
};

}  // namespace faultline
