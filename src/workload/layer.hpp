#pragma once

#include "workload/kernels.hpp"

namespace faultline::workload {

/// The cost of one micro-batch in an average layer, with the communication that nothing hides.
Cost layer_cost(const Plan& plan);

}  // namespace faultline::workload
