#include "workload/gpu_figures.hpp"

#include <algorithm>

#include "faultline/core/input_error.hpp"

namespace faultline::workload {
namespace {

// These three are assumed, not fitted.
constexpr double ampere_attention = 0.6;
constexpr double link_efficiency = 0.8;
constexpr double fast_softmax_gain = 1.15;

const Gpu& preset_of(const WorkloadSpec& spec) {
  const auto preset = std::ranges::find(gpu_presets(), spec.gpu, &Gpu::name);
  if (preset != gpu_presets().end()) return *preset;
  throw InputError({{}, "workload.gpu", "unknown", "name a preset"});
}

/// Training runs at the power limit, so the clock follows the watts that each peak FLOP gets. This
/// is that clock, against the one of the generation's first GPU.
double relative_clock(const Gpu& preset, const HardwareSpec& given, const Calibration& constants) {
  if (preset.watts == 0) return 1;  // a custom GPU has no rating to fall short of
  const Gpu& first = *std::ranges::find(gpu_presets(), preset.generation, &Gpu::generation);
  const double watts = std::min(preset.watts, given.watts.value_or(preset.watts));
  return 1 +
         constants.power_sensitivity * (watts / preset.tflops / (first.watts / first.tflops) - 1);
}

Efficiency efficiency_of(const Gpu& preset, const WorkloadSpec& spec, const Calibration& fitted) {
  Efficiency share{fitted.ampere_matmul, ampere_attention, fitted.ampere_memory,
                   link_efficiency,      link_efficiency,  fitted.replica_spread};
  if (preset.generation != Generation::ampere) {
    const bool hopper = preset.generation == Generation::hopper;
    share.matmul = hopper ? fitted.hopper_matmul : fitted.blackwell_matmul;
    share.attention = hopper ? fitted.hopper_attention : fitted.blackwell_attention;
    share.memory = hopper ? fitted.hopper_memory : fitted.blackwell_memory;
    if (spec.software != Software::megatron) share.attention *= fitted.portable_attention;
  }
  if (spec.software == Software::fsdp) share.attention *= fitted.fsdp_attention;
  if (preset.fast_softmax) share.attention *= fast_softmax_gain;
  const double clock = relative_clock(preset, spec.hardware, fitted);
  share.matmul *= clock;
  share.attention *= clock;
  return share;
}

}  // namespace

bool is_early_megatron(const WorkloadSpec& spec) {
  return spec.software == Software::megatron && preset_of(spec).generation == Generation::ampere;
}

Gpu gpu_of(const WorkloadSpec& spec, const Calibration& constants) {
  Gpu gpu = preset_of(spec);
  gpu.efficiency = efficiency_of(gpu, spec, constants);
  const HardwareSpec& given = spec.hardware;
  const auto take = [](auto& field, const auto& value) { field = value.value_or(field); };
  Problems problems;
  const auto need = [&](double& field, std::optional<double> value, const std::string& name) {
    take(field, value);
    if (field > 0) return;
    problems.push_back(
        {{}, "workload.hardware." + name, "missing", "add it, or name a preset as workload.gpu"});
  };
  need(gpu.tflops, given.tflops, "tflops");
  need(gpu.memory_gib, given.memory_gib, "memory_gib");
  need(gpu.memory_gb_s, given.memory_gb_s, "memory_gb_s");
  need(gpu.nvlink_gb_s, given.nvlink_gb_s, "nvlink_gb_s");
  need(gpu.nic_gb_s, given.nic_gb_s, "nic_gb_s");
  need(gpu.watts, given.watts, "watts");
  take(gpu.fp8_tflops, given.fp8_tflops);
  take(gpu.fp4_tflops, given.fp4_tflops);
  take(gpu.host_gb_s, given.host_gb_s);
  take(gpu.nvlink_gpus, given.nvlink_gpus);
  if (gpu.idle_watts == 0) gpu.idle_watts = gpu.watts / 7;  // as in the presets
  take(gpu.idle_watts, given.idle_watts);
  take(gpu.efficiency.matmul, given.matmul_efficiency);
  take(gpu.efficiency.attention, given.attention_efficiency);
  take(gpu.efficiency.memory, given.memory_efficiency);
  take(gpu.efficiency.nvlink, given.nvlink_efficiency);
  take(gpu.efficiency.nic, given.nic_efficiency);
  take(gpu.efficiency.replica_spread, given.replica_spread);
  if (gpu.watts > 0 && gpu.idle_watts > gpu.watts) {
    problems.push_back(
        {{}, "workload.hardware.idle_watts", "above the peak power", "lower it, or raise watts"});
  }
  if (spec.precision == NumberFormat::fp8 && gpu.fp8_tflops == 0) {
    problems.push_back({{},
                        "workload.precision",
                        "the " + gpu.name + " GPU has no FP8",
                        "use \"bf16\", or give workload.hardware.fp8_tflops"});
  }
  if (spec.precision == NumberFormat::fp4 && gpu.fp4_tflops == 0) {
    problems.push_back({{},
                        "workload.precision",
                        "the " + gpu.name + " GPU has no FP4",
                        "use another precision, or give workload.hardware.fp4_tflops"});
  }
  throw_if_any(std::move(problems));
  return gpu;
}

}  // namespace faultline::workload
