#pragma once

#include <span>

#include "engine/rare/tilt.hpp"

namespace faultline {

/// Hours of a trajectory, from the engine's time 0.
struct TimeSpent {
  double short_of_nodes = 0;
  double running = 0;  // all the rest
  double productive = 0;
  double outages = 0;
};

/// One trajectory of the pilot.
struct Trial {
  double loss;  // wall time that was not productive; infinite if it missed
  double weight;
  TiltRecord record;
  TimeSpent spent;
};

/// The first guess, from trials that were not tilted. `room` is the further loss that a typical
/// trajectory could bear.
Tilt first_tilt(const Channels& channels, std::span<const Trial> plain, double room);

/// A step of the cross-entropy method. It moves the tilt towards the trials that lost most.
void refit(Tilt& tilt, std::span<const Trial> worst);

}  // namespace faultline
