#pragma once

#include "faultline/scenario/scenario.hpp"

namespace faultline {

/// Derives the nodes from `cluster.racks`, and the size of a rack from the GPU's NVLink domain.
void size_cluster(Scenario& scenario, Problems& problems);

/// Where NVLink spans nodes, one placement sets both the speed of a workload's groups and where
/// their spares come from: `Scenario::nvlink_gpus`, and a locality if the user gave none. Throws
/// InputError if the workload is invalid, or needs more racks than there are.
void place_workload(Scenario& scenario);

}  // namespace faultline
