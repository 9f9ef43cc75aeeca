#pragma once

#include "faultline/workload/estimate.hpp"

namespace faultline::workload {

/// Every constant of the step model that was fitted to measured runs. Assumed ones stand where they
/// are used. tests/workload/calibrate.py finds these again.
struct Calibration {
  // The share of the peak that a very large product, cuDNN's attention and an elementwise kernel
  // reach on the first GPU of each generation.
  double ampere_matmul;
  double ampere_memory;
  double hopper_matmul;
  double hopper_attention;
  double hopper_memory;
  double blackwell_matmul;
  double blackwell_attention;
  double blackwell_memory;

  double power_sensitivity;  // 1% more watts for each peak FLOP give so many percent more speed
  double tile_overhead;      // starting and storing a tile, in steps of its 16-bit inner loop
  double fp4_yield;          // the share of FP4's higher peak that is reached
  double cast_bytes;         // moved for each value that is scaled and cast to FP8

  double portable_attention;  // an Ampere kernel on a later GPU, relative to cuDNN's
  double fsdp_attention;      // llm-foundry's kernel against FlashAttention 2
  double scan_bytes;          // moved for each channel of a recurrent layer in a forward pass

  double expert_efficiency;  // that of the experts' grouped products, relative to dense ones
  double expert_traffic;     // the memory traffic of their activation, relative to a dense one

  // The host's time in a pass.
  double launch_seconds;   // for each kernel
  double routing_seconds;  // for each layer with experts, which waits for the router's counts
  double expert_seconds;   // for each product of each expert on the GPU

  double tensor_overlap;  // the share of tensor traffic that products hide, where they can
  double other_overlap;   // the same for all other traffic
  double replica_spread;
};

const Calibration& calibration();

/// estimate_workload with other constants, for the fit.
WorkloadEstimate estimate_with(const Calibration& constants, const WorkloadSpec& spec,
                               const WorkloadSite& site);

}  // namespace faultline::workload
