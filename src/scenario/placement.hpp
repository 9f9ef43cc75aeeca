#pragma once

#include "faultline/scenario/scenario.hpp"

namespace faultline {

/// Derives the nodes from `cluster.racks`, and the size of a rack from the GPU's NVLink domain.
void size_cluster(Scenario& scenario, Problems& problems);

/// Places a workload on racks, if NVLink spans nodes. It sets `Scenario::nvlink_gpus`, which
/// decides the step time, and a matching locality if the user gave none. Throws InputError if the
/// workload is invalid, or needs more racks than the cluster has.
void place_workload(Scenario& scenario);

}  // namespace faultline
