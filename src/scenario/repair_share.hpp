#pragma once

#include "faultline/scenario/scenario.hpp"

namespace faultline {

/// Estimates the share of nodes that are in repair, before the engine's model exists. It ignores
/// queues, shortages and ages, so it is only good for ranking placements.
double rough_share_in_repair(const Scenario& scenario);

}  // namespace faultline
