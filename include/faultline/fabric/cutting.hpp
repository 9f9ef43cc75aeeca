#pragma once

#include "faultline/scenario/scenario.hpp"

namespace faultline::fabric {

/// Of the units of a network's failure mode, about how many cut a node of the job off if one fails.
double units_that_cut(const Scenario& scenario, const FailureSpec& mode);

}  // namespace faultline::fabric
