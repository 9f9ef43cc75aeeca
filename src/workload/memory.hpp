#pragma once

#include "workload/plan.hpp"

namespace faultline::workload {

/// The memory of one GPU of a stage. What does not fit is offloaded, if that is allowed and enough.
MemoryBreakdown memory_of(const Plan& plan, const Stage& stage);

/// The memory of the fullest GPU.
MemoryBreakdown memory_of(const Plan& plan);

/// The most weights and optimiser state that one GPU keeps from step to step.
double state_bytes_per_gpu(const Plan& plan);

}  // namespace faultline::workload
