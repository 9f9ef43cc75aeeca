#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace faultline {

/// The share of each peak that software reaches.
struct Efficiency {
  double matmul = 0;     // in a very large matrix product
  double attention = 0;  // in a flash attention kernel
  double memory = 0;     // in elementwise kernels; it also absorbs kernels that are not modelled
  double nvlink = 0;
  double nic = 0;
  double replica_spread = 0;  // replicas run up to this much slower or faster than their mean
};

/// GPUs of one generation share their calibration.
enum class Generation { ampere, hopper, blackwell };

/// Bandwidths are per GPU and per direction, and FLOPs are dense.
struct Gpu {
  std::string name;
  double tflops = 0;
  double fp8_tflops = 0;  // 0 without FP8
  double fp4_tflops = 0;
  double memory_gib = 0;
  double memory_gb_s = 0;
  double nvlink_gb_s = 0;
  std::int64_t nvlink_gpus = 0;  // the size of an NVLink domain; 0 if that is one node
  double nic_gb_s = 0;
  double host_gb_s = 0;
  double watts = 0;
  double idle_watts = 0;
  Generation generation = Generation::hopper;
  bool fast_softmax = false;  // the GPU has twice the units for exponentials
  Efficiency efficiency{};    // depends on the software, so a preset has none
};

/// The last preset is "custom", whose figures the user gives.
const std::vector<Gpu>& gpu_presets();

}  // namespace faultline
