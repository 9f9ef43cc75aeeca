#pragma once

#include "faultline/scenario/scenario.hpp"

namespace faultline {

/// Validates the workload, and fills in the keys that it supplies, such as job.work.
void apply_workload(Scenario& scenario, Problems& problems);

}  // namespace faultline
