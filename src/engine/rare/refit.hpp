#pragma once

#include <span>

#include "engine/rare/tilt.hpp"

namespace faultline {

/// One trajectory of the pilot.
struct Trial {
  double loss;      // wall time that was not productive; infinite if it missed
  double shortage;  // rises with the most nodes out and, once the job waits, with its wait
  double weight;
  TiltRecord record;
};

/// The first guess, from trials that were not tilted. `room` is the further loss that a typical
/// trajectory could bear.
Tilt first_tilt(const Channels& channels, std::span<const Trial> plain, double room);

/// A step of the cross-entropy method. It moves the tilt towards the trials that lost most, and its
/// bad period towards those that were `shortest` of nodes.
void refit(Tilt& tilt, std::span<const Trial> worst, std::span<const Trial> shortest);

}  // namespace faultline
