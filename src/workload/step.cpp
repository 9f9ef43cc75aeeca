#include "workload/step.hpp"

#include <algorithm>

#include "workload/layer.hpp"
#include "workload/memory.hpp"
#include "workload/network.hpp"

namespace faultline::workload {
namespace {

/// The seconds to pass one micro-batch on in one direction, from each of a stage's chunks.
double hand_over_seconds(const Plan& plan, double forward_seconds) {
  const Layout& layout = plan.layout;
  if (layout.pipeline == 1) return 0;
  const double bytes = value_bytes * plan.tokens * plan.model.hidden;
  const Group stages(plan.task, Traffic::pipeline, layout.pipeline,
                     layout.tensor * layout.context * layout.data);
  // Each GPU of a tensor group sends a slice.
  double once = stages.pass_on(bytes / plan.tensor);
  if (!plan.sequence_parallel) {
    once += Group(plan.task, Traffic::tensor, layout.tensor, 1).all_gather(bytes);
  }
  return exposed(plan.shape.chunks * once, plan.overlap ? forward_seconds : 0,
                 plan.task.constants.other_overlap);
}

/// The seconds to gather or scatter one value of `bytes` for each parameter of a stage.
double parameter_exchange(const Plan& plan, const Stage& stage, double bytes) {
  const Layout& layout = plan.layout;
  const Group common(plan.task, Traffic::data, plan.common_peers(), layout.tensor);
  const Group experts(plan.task, Traffic::data, plan.expert_peers(),
                      layout.expert_tensor() * layout.expert);
  const double calls = layout.zero == 3 ? stage.layers : plan.shape.chunks;
  return common.all_gather(bytes * stage.common_parameters, calls) +
         (stage.expert_parameters > 0 ? experts.all_gather(bytes * stage.expert_parameters, calls)
                                      : 0);
}

/// The two copies of a two-way schedule add up their gradients, as do tied embeddings.
double exchange_between_stages(const Plan& plan, const Stage& stage) {
  const Layout& layout = plan.layout;
  if (layout.pipeline == 1) return 0;
  const Group ends(plan.task, Traffic::pipeline, 2,
                   layout.tensor * layout.context * layout.data * (layout.pipeline - 1));
  double parameters = 0;
  if (plan.schedule.two_way) {
    parameters = layout.zero > 0 ? plan.shard_of(stage) * stage.copies
                                 : stage.common_parameters + stage.expert_parameters;
  } else if (plan.model.tied_embeddings) {
    parameters = plan.model.vocabulary * plan.model.embedding_size / plan.tensor;
  }
  return 2 * ends.all_gather(gradient_bytes * parameters);
}

/// `passes` are those of one micro-batch.
double data_seconds(const Plan& plan, const Stage& stage, const StagePasses& passes) {
  // The published recipes of today's Megatron and of llm-foundry send gradients in 16 bits.
  const bool wide = plan.task.early_megatron || plan.software == Software::torchtitan;
  const double gradients = parameter_exchange(plan, stage, wide ? gradient_bytes : value_bytes);
  const double weights = parameter_exchange(plan, stage, value_bytes);
  const std::int64_t zero = plan.layout.zero;
  // ZeRO 2 and 3 exist only with prefetching.
  const double beside = plan.overlap || zero >= 2 ? plan.run_length() * stage.copies : 0;
  const double runs = std::max(1.0, plan.shape.micro_batches / plan.run_length() / stage.copies);
  const double share = plan.task.constants.other_overlap;
  const auto in_backward = [&](double seconds) {
    return exposed(seconds, beside * passes.backward, share);
  };
  const double gather = exposed(weights, beside * passes.forward, share);
  if (zero == 0) return in_backward(2 * gradients);
  if (zero == 1) return gather + in_backward(gradients);
  if (zero == 2) return gather + runs * in_backward(gradients);
  return runs * (gather + in_backward(weights + gradients));
}

/// Gradients are cleared, checked, clipped and read; the state is read and written.
double optimizer_seconds(const Plan& plan, const Stage& stage) {
  const double parameters = plan.layout.zero > 0
                                ? plan.shard_of(stage)
                                : stage.common_parameters + stage.expert_parameters;
  const double bytes = 5 * gradient_bytes + 2 * plan.task.spec.optimizer_bytes + value_bytes;
  return memory_seconds(plan.task.gpu, parameters * bytes);
}

/// Copy engines move a micro-batch's activations out and back, and take nothing from the kernels.
double offload_seconds(const Plan& plan, const Stage& stage, const Cost& cost) {
  const double copy = memory_of(plan, stage).offloaded /
                      plan.schedule.in_flight(plan.shape, stage.index) /
                      (plan.task.gpu.host_gb_s * 1e9);
  return exposed(copy, cost.forward.total(), 1) + exposed(copy, cost.backward.total(), 1);
}

StagePasses passes_of(const Cost& cost, double hand_over) {
  return {cost.forward.total() + hand_over,
          cost.recomputed.total() + cost.backward.total() + hand_over, cost.weights};
}

/// The step if `stage` is the one that the others wait for.
StepTime paced_by(const Plan& plan, const Stage& stage, const Cost& layer, const Cost& output) {
  Cost cost;
  cost.add(layer, stage.layers / stage.copies);
  cost.add(output, stage.outputs / stage.copies);
  const double hand_over = hand_over_seconds(plan, cost.forward.computation());
  Cost average;
  average.add(layer, real(plan.task.layers) / plan.shape.stages);

  const double count = plan.shape.micro_batches;
  const Pass all = cost.all_passes();
  StepBreakdown parts{
      .matmul = count * (cost.forward.matmul + cost.backward.matmul),
      .memory_bound = count * (cost.forward.memory_bound + cost.backward.memory_bound),
      .recompute = count * cost.recomputed.computation(),
      .tensor = count * all.tensor,
      .context = count * all.context,
      .expert = count * all.expert,
      .pipeline = count * 2 * hand_over,
      .bubble = plan.schedule.bubble(plan.shape, passes_of(average, hand_over)),
      .launch = count * all.launch,
      .offload = count * offload_seconds(plan, stage, cost)};

  // The mean of the largest of n values that are uniform in [-1, 1].
  const double replicas = real(plan.layout.data);
  parts.slowest_replica =
      parts.total() * plan.task.gpu.efficiency.replica_spread * (replicas - 1) / (replicas + 1);
  parts.data =
      data_seconds(plan, stage, passes_of(cost, hand_over)) + exchange_between_stages(plan, stage);
  parts.optimizer = optimizer_seconds(plan, stage);
  return {.parts = parts,
          .tensor_cores = count * all.matmul,
          .busy = count * all.computation() + parts.optimizer};
}

}  // namespace

StepTime step_time(const Plan& plan) {
  const Cost layer = layer_cost(plan);
  const Cost output = output_cost(plan);
  StepTime slowest;
  for (const Stage& stage : plan.extreme_stages()) {
    const StepTime time = paced_by(plan, stage, layer, output);
    if (time.parts.total() > slowest.parts.total()) slowest = time;
  }
  return slowest;
}

}  // namespace faultline::workload
