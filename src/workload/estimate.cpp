#include "faultline/workload/estimate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "workload/advice.hpp"
#include "workload/memory.hpp"
#include "workload/rules.hpp"
#include "workload/step.hpp"

namespace faultline {
namespace workload {
namespace {

using Seconds = std::chrono::duration<double>;

void refuse_if_invalid(const Task& task, const Layout& layout) {
  std::optional<Problem> problem = problem_of(task, layout);
  const double nodes = layout.nodes(task.site.gpus_per_node);
  if (!problem && nodes > real(task.site.nodes)) {
    problem = {{},
               "workload.parallel",
               fmt::format("its {:.0f} GPUs need {:.0f} nodes but cluster.nodes is {}",
                           layout.gpus(), nodes, task.site.nodes),
               "raise cluster.nodes, or "};
  }
  if (!problem) return;
  problem->remedy += advice_for(task, layout);
  throw InputError(*problem);
}

/// Chooses the micro-batch and the chunks, where the user has not.
Layout fastest_variant(const Task& task, const Layout& given) {
  const WorkloadSpec& spec = task.spec;
  const bool choose_chunks = !spec.parallel.chunks && given.schedule->chunked && given.pipeline > 1;
  const std::vector<std::int64_t> chunks =
      choose_chunks ? divisors(layers_per_stage(task, given)) : std::vector{given.chunks};
  const std::vector<std::int64_t> sizes =
      spec.micro_batch ? std::vector{given.micro_batch} : divisors(spec.global_batch / given.data);
  // Offloading is a last resort, so no larger micro-batch is chosen at that price.
  const bool offloads = !is_feasible(task, given, Offload::avoid);
  Layout fastest = given;
  double to_beat = step_time(Plan(task, given)).parts.total();
  Layout layout = given;
  for (const std::int64_t size : sizes) {
    for (const std::int64_t count : chunks) {
      layout.micro_batch = size;
      layout.chunks = count;
      const bool may_offload = offloads && size == given.micro_batch;
      if (!is_feasible(task, layout, may_offload ? Offload::accept : Offload::avoid)) continue;
      const double seconds = step_time(Plan(task, layout)).parts.total();
      if (seconds >= to_beat) continue;
      to_beat = seconds;
      fastest = layout;
    }
  }
  return fastest;
}

void add_step(const Plan& plan, WorkloadEstimate& estimate) {
  const WorkloadSpec& spec = plan.task.spec;
  const StepTime time = step_time(plan);
  const StepBreakdown& parts = estimate.step = time.parts;
  estimate.step_seconds = spec.step_time ? Seconds(*spec.step_time).count()
                                         : parts.total() * spec.step_factor.value_or(1);
  // The bubble and the wait for the slowest replica are other GPUs' passes, and stretch with them.
  const double waiting = parts.bubble + parts.slowest_replica;
  const double passes = parts.total() - waiting - parts.data - parts.optimizer;
  estimate.compute_share = time.tensor_cores * (1 + waiting / passes) / parts.total();
  estimate.busy_share = time.busy / parts.total();

  const double tokens = estimate.tokens_per_step = real(spec.global_batch) * plan.model.sequence;
  estimate.flops_per_token = plan.model.flops_per_token();
  estimate.mfu = tokens * estimate.flops_per_token /
                 (estimate.step_seconds * plan.layout.gpus() * plan.task.gpu.tflops * 1e12);
  if (!spec.tokens) return;
  estimate.steps = std::ceil(*spec.tokens / tokens);
  estimate.work = Seconds(*estimate.steps * estimate.step_seconds);
}

/// All nodes share the writing and reading of one copy. Replicas get the rest from each other.
void add_checkpoint(const Plan& plan, WorkloadEstimate& estimate) {
  constexpr double usual_read_gb_s = 1000;
  const WorkloadSpec& spec = plan.task.spec;
  const double bytes =
      (estimate.parameters + estimate.mtp_parameters) * (value_bytes + spec.optimizer_bytes);
  const auto through_storage = [&](double gb_s) {
    return Seconds(bytes / 1e9 / std::min(gb_s, real(estimate.nodes) * spec.storage.node_gb_s));
  };
  estimate.checkpoint_bytes = bytes;
  estimate.state_bytes_per_gpu = state_bytes_per_gpu(plan);
  estimate.save = through_storage(spec.storage.write_gb_s);
  const double from_peers =
      std::max(0.0, estimate.state_bytes_per_gpu - bytes / real(estimate.gpus));
  const Gpu& gpu = plan.task.gpu;
  estimate.load = through_storage(spec.storage.read_gb_s.value_or(usual_read_gb_s)) +
                  Seconds(from_peers / (gpu.nic_gb_s * 1e9 * gpu.efficiency.nic));
  estimate.startup = spec.startup.fixed.value_or(Duration{}) +
                     real(estimate.nodes) * spec.startup.per_node.value_or(Duration{});
}

std::int64_t nvlink_group_gpus(const Task& task, const Layout& layout) {
  std::int64_t largest = 1;
  for (const std::int64_t span : {layout.tensor, layout.tensor * layout.context,
                                  layout.expert_tensor(), layout.expert_tensor() * layout.expert}) {
    if (span <= task.nvlink_gpus()) largest = std::max(largest, span);
  }
  return largest;
}

}  // namespace

WorkloadEstimate estimate_with(const Calibration& constants, const WorkloadSpec& spec,
                               const WorkloadSite& site) {
  const Task task = Task::of(spec, site, constants);
  const Layout given = Layout::of(spec);
  refuse_if_invalid(task, given);
  const Layout layout = fastest_variant(task, given);
  const Plan plan(task, layout);

  WorkloadEstimate estimate;
  estimate.gpu = task.gpu;
  estimate.gpus = static_cast<std::int64_t>(layout.gpus());
  estimate.nodes = static_cast<std::int64_t>(layout.nodes(task.site.gpus_per_node));
  estimate.expert_tensor = layout.expert_tensor();
  // A replica has whole groups of both kinds, those for attention and those for experts.
  estimate.replicas = layout.stage_gpus() / std::lcm(layout.tensor * layout.context,
                                                     estimate.expert_tensor * layout.expert);
  estimate.nvlink_group_gpus = nvlink_group_gpus(task, layout);
  estimate.micro_batch = layout.micro_batch;
  estimate.chunks = layout.chunks;
  estimate.parameters = std::round(task.model.parameters());
  estimate.active_parameters = std::round(task.model.active_parameters());
  estimate.mtp_parameters = std::round(task.model.mtp_parameters());
  estimate.memory = memory_of(plan);
  add_step(plan, estimate);
  add_checkpoint(plan, estimate);
  return estimate;
}

}  // namespace workload

WorkloadEstimate estimate_workload(const WorkloadSpec& spec, const WorkloadSite& site) {
  return workload::estimate_with(workload::calibration(), spec, site);
}

}  // namespace faultline
