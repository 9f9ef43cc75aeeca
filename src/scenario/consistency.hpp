#pragma once

#include "faultline/scenario/scenario.hpp"

namespace faultline {

/// Adds the problems that lie between keys. A key that is already in `problems` could not be
/// read, so nothing is concluded from its value.
void check_consistency(const Scenario& scenario, Problems& problems);

}  // namespace faultline
