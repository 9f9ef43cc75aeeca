#include "faultline/workload/gpus.hpp"

namespace faultline {

const std::vector<Gpu>& gpu_presets() {
  using enum Generation;
  // FLOPs, bandwidths and watts are NVIDIA's figures for the SXM, HGX and NVL72 parts, and memory
  // is what nvidia-smi lists. The NICs are those of Selene (A100), Llama 3's cluster (H100),
  // DeepSeek-V3's (H800) and NVIDIA's DGX systems. Assumed: idle power, and the link to the host.
  // clang-format off
  static const std::vector<Gpu> presets{
  //           TFLOP/s            memory     NVLink    NIC  host  watts
  //           16-bit FP8    FP4  GiB  GB/s  GB/s GPUs GB/s GB/s  peak idle
    {"A100",    312,    0,     0,  80, 2039, 300,  0,  25,  25,  400,  60, ampere},
    {"H100",    989, 1979,     0,  80, 3350, 450,  0,  50,  50,  700, 100, hopper},
    {"H200",    989, 1979,     0, 140, 4800, 450,  0,  50,  50,  700, 100, hopper},
    {"H800",    989, 1979,     0,  80, 3350, 200,  0,  50,  50,  700, 100, hopper},
    {"B200",   2250, 4500,  9000, 179, 8000, 900,  0,  50,  50, 1000, 140, blackwell},
    {"B300",   2250, 4500, 13500, 268, 8000, 900,  0, 100,  50, 1100, 150, blackwell, true},
    {"GB200",  2500, 5000, 10000, 185, 8000, 900, 72,  50, 200, 1200, 160, blackwell},
    {"GB300",  2500, 5000, 15000, 277, 8000, 900, 72, 100, 200, 1400, 180, blackwell, true},
    {"custom",    0,    0,     0,   0,    0,   0,  0,   0,  50,    0,   0, hopper},
  };
  // clang-format on
  return presets;
}

}  // namespace faultline
