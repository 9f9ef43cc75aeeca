#pragma once

#include <cstdint>
#include <optional>

#include "faultline/core/duration.hpp"
#include "faultline/core/limits.hpp"
#include "faultline/workload/fabric.hpp"
#include "faultline/workload/gpus.hpp"
#include "faultline/workload/spec.hpp"

namespace faultline {

inline constexpr double bytes_per_gib = 0x1p30;

/// Seconds on the slowest stage. Communication counts only where no computation hides it.
struct StepBreakdown {
  double matmul = 0;
  double memory_bound = 0;
  double recompute = 0;
  double tensor = 0;
  double context = 0;
  double expert = 0;
  double pipeline = 0;
  double bubble = 0;
  double data = 0;
  double slowest_replica = 0;
  double optimizer = 0;

  [[nodiscard]] double total() const {
    return matmul + memory_bound + recompute + tensor + context + expert + pipeline + bubble +
           data + slowest_replica + optimizer;
  }
};

/// Bytes on the fullest GPU.
struct MemoryBreakdown {
  double weights = 0;
  double gradients = 0;
  double optimizer = 0;
  double activations = 0;
  double runtime = 1.5 * bytes_per_gib;  // assumed: the CUDA context and communication buffers

  [[nodiscard]] double total() const {
    return weights + gradients + optimizer + activations + runtime;
  }
};

struct WorkloadEstimate {
  Gpu gpu;
  std::int64_t gpus = 0;
  std::int64_t nodes = 0;
  std::int64_t replicas = 0;     // that hold all the weights: data / expert
  double nodes_per_replica = 0;  // not whole if replicas share nodes

  std::int64_t micro_batch = 0;  // as given, or as chosen
  std::int64_t chunks = 0;

  double parameters = 0;
  double active_parameters = 0;  // for one token

  double step_seconds = 0;   // the measured time, if there is one
  StepBreakdown step;        // as modelled, in any case
  double compute_share = 0;  // of the step, which stretches when the clock falls
  double busy_share = 0;     // of the step, in which a GPU does not wait
  double mfu = 0;
  MemoryBreakdown memory;

  double tokens_per_step = 0;
  std::optional<double> steps;  // these two need `tokens`
  std::optional<Duration> work;

  double checkpoint_bytes = 0;
  double state_bytes_per_gpu = 0;  // what the fullest GPU needs in order to resume
  Duration save{};
  Duration load{};
  Duration startup{};  // before the load begins
};

/// Where the workload runs.
struct WorkloadSite {
  std::int64_t gpus_per_node = 8;
  std::int64_t nodes = limits::nodes;  // the most that it may use
  FabricShare fabric = non_blocking;
};

/// Uses only + - * / and exact rounding, so it gives the same bits on every CPU. Throws InputError,
/// whose problems have keys but no origins, if the workload is incomplete, or its layout does not
/// divide or fit.
WorkloadEstimate estimate_workload(const WorkloadSpec& spec, const WorkloadSite& site);

}  // namespace faultline
