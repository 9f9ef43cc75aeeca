// All figures here are the output of tests/workload/calibrate.py. docs/validation.md has the
// method.

#include "workload/calibration.hpp"

#include "workload/gpu_figures.hpp"
#include "workload/transformer.hpp"

namespace faultline {

const workload::Calibration& workload::calibration() {
  static constexpr Calibration fitted{
      .ampere_matmul = 0.825,
      .ampere_memory = 0.859,
      .hopper_matmul = 0.723,
      .hopper_attention = 0.598,
      .hopper_memory = 0.527,
      .blackwell_matmul = 0.573,
      .blackwell_attention = 0.438,
      .blackwell_memory = 0.721,
      .power_sensitivity = 0.497,
      .tile_overhead = 270,
      .fp4_yield = 0.909,
      .cast_bytes = 3.47,
      .portable_attention = 0.501,
      .fsdp_attention = 0.627,
      .scan_bytes = 65.8,
      .expert_efficiency = 0.573,
      .expert_traffic = 3.52,
      .launch_seconds = 0.000128,
      .routing_seconds = 0.000833,
      .expert_seconds = 1.2e-05,
      .tensor_overlap = 0.587,
      .other_overlap = 0.541,
      .replica_spread = 0.0415,
  };
  return fitted;
}

StepError step_error_of(const WorkloadSpec& spec) {
  if (workload::Transformer(spec.model).experts_gcd > 0)
    return {.kind = "models with experts", .runs = 28, .mean = 0.096, .factor = 1.39};
  // No run of that kind had flash attention, or divided gradients or weights.
  if (workload::is_early_megatron(spec) && spec.flash_attention != true && spec.parallel.zero < 2)
    return {
        .kind = "dense models with Megatron on A100", .runs = 18, .mean = 0.025, .factor = 1.06};
  return {.kind = "dense models", .runs = 54, .mean = 0.043, .factor = 1.12};
}

}  // namespace faultline
