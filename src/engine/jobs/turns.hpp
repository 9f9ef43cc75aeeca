#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "faultline/engine/model.hpp"

namespace faultline {

/// From one checkpoint of a tier to its next, in a job that has been running for a while.
struct Turn {
  double time = WorkPlan::endless;  // with the checkpoints of faster tiers
  double wait = 0;                  // of that, for its own save before to persist
};

/// The turn of each tier, if the work of a piece takes `piece_time`.
inline std::array<Turn, tier_count> turns_of(std::span<const TierPlan> tiers, double piece_time) {
  std::array<Turn, tier_count> turns;
  double time = piece_time;
  double every = 1;
  double costs = 0;
  for (std::size_t index = 0; index < tiers.size() && tiers[index].every > 0; ++index) {
    const TierPlan& tier = tiers[index];
    time *= tier.every / every;
    const double short_by = tier.persist - (time - costs);
    const double wait = short_by > slack * tier.persist ? short_by : 0;
    time += wait + tier.cost;
    turns[index] = {time, wait};
    every = tier.every;
    costs += tier.cost;
  }
  return turns;
}

}  // namespace faultline
