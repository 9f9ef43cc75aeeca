#pragma once

#include "faultline/scenario/scenario.hpp"

namespace faultline::fabric {

/// Estimates how many units of a network mode would each cut a node of the job off by failing.
double units_that_cut(const Scenario& scenario, const FailureSpec& mode);

}  // namespace faultline::fabric
