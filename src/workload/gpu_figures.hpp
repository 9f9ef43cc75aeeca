#pragma once

#include "faultline/workload/gpus.hpp"
#include "workload/calibration.hpp"

namespace faultline::workload {

/// The preset with the efficiencies of the user's software, and the user's figures over both.
/// Throws InputError if one is missing.
Gpu gpu_of(const WorkloadSpec& spec, const Calibration& constants);

/// The published runs of Megatron on A100 are from before flash attention and overlap, and the
/// defaults follow them.
bool is_early_megatron(const WorkloadSpec& spec);

}  // namespace faultline::workload
