#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "faultline/core/duration.hpp"
#include "faultline/core/limits.hpp"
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
  double launch = 0;   // the GPU waits for the host to launch its kernels
  double offload = 0;  // the GPU waits for activations on their way to or from the host

  [[nodiscard]] double total() const {
    return matmul + memory_bound + recompute + tensor + context + expert + pipeline + bubble +
           data + slowest_replica + optimizer + launch + offload;
  }
};

/// Bytes on the fullest GPU.
struct MemoryBreakdown {
  double weights = 0;
  double gradients = 0;
  double optimizer = 0;
  double activations = 0;
  double runtime = 1.5 * bytes_per_gib;  // assumed: the CUDA context and communication buffers
  double offloaded = 0;  // activations that are kept on the host; the total leaves them out

  [[nodiscard]] double total() const {
    return weights + gradients + optimizer + activations + runtime;
  }
};

/// The step model's error on the published runs of one kind, by leave-one-out cross-validation.
struct StepError {
  std::string_view kind;  // as in "runs of dense models"
  int runs = 0;
  double mean = 0;    // the mean absolute relative error
  double factor = 1;  // the true time is within this factor of the modelled one, with 95% chance
};

struct WorkloadEstimate {
  Gpu gpu;
  std::int64_t gpus = 0;
  std::int64_t nodes = 0;
  std::int64_t replicas = 0;  // full copies of the model that share no group but the data ring

  std::int64_t expert_tensor = 0;  // GPUs that share one expert, as given or as chosen

  /// The consecutive ranks that the largest tensor, context or expert group spans, among those
  /// that stay inside one NVLink domain. It is 1 if none does.
  std::int64_t nvlink_group_gpus = 1;

  std::int64_t micro_batch = 0;  // the user's, or the fastest that fits
  std::int64_t chunks = 0;

  double parameters = 0;
  double active_parameters = 0;  // the parameters that one token uses
  double mtp_parameters = 0;     // those of multi-token prediction; the two above exclude them
  double flops_per_token = 0;    // as MFU counts them

  double step_seconds = 0;   // the measured time, if there is one
  StepBreakdown step;        // always the modelled step
  double compute_share = 0;  // the share of the step that stretches when the GPU's clock falls
  double busy_share = 0;     // the share of the step in which a GPU does not wait
  double mfu = 0;
  MemoryBreakdown memory;

  double tokens_per_step = 0;
  std::optional<double> steps;  // `steps` and `work` are set only if `tokens` is given
  std::optional<Duration> work;

  double checkpoint_bytes = 0;
  double state_bytes_per_gpu = 0;  // what the fullest GPU needs in order to resume
  Duration save{};
  Duration load{};
  Duration startup{};  // the time before loading the checkpoint begins
};

/// The kinds of collective that may leave NVLink. Ranks fill the nodes in the order tensor,
/// context, data, pipeline; in layers with experts, in the order expert tensor, expert, data.
enum class Traffic { tensor, context, expert, pipeline, data };

/// Where the workload runs.
struct WorkloadSite {
  std::int64_t gpus_per_node = 8;
  std::int64_t nodes = limits::nodes;  // the most that the workload may use

  /// The share of a NIC's bandwidth that the network delivers, above 0 and at most 1. This is all
  /// that the step model knows of the network between nodes.
  std::function<double(Traffic)> nic_share = [](Traffic /*kind*/) { return 1.0; };

  std::optional<std::int64_t> nvlink_gpus{};  // the job's GPUs in one domain; by default all
};

/// Uses only + - * /, square roots and exact rounding, so it gives the same bits on every CPU.
/// Throws InputError, whose problems have keys but no origins, if the workload is incomplete, or
/// its layout does not divide or fit.
WorkloadEstimate estimate_workload(const WorkloadSpec& spec, const WorkloadSite& site);

/// The error to expect of the modelled step time of a workload that estimate_workload accepts.
StepError step_error_of(const WorkloadSpec& spec);

}  // namespace faultline
