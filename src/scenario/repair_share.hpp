#pragma once

#include "faultline/scenario/scenario.hpp"

namespace faultline {

/// A rough share of nodes that their own faults keep in repair, before the model is resolved. It
/// knows nothing of queues, shortages or ages, and is for ranking choices only.
double rough_share_in_repair(const Scenario& scenario);

}  // namespace faultline
