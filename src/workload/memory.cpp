#include "workload/memory.hpp"

#include <algorithm>
#include <utility>

namespace faultline::workload {
namespace {

constexpr double most_offloaded = 0.5;  // assumed: the share of the stored activations

/// The bytes that one token leaves inside the blocks, on all tensor ranks together.
double kept_in_blocks(const Plan& plan, const Layer& layer, bool all, double input_bytes) {
  const bool gated = layer.dense.gated || (layer.experts && layer.experts->each.gated);
  double bytes = input_bytes * layer.active_ffn() * (gated && all ? 3 : 2);
  if (const auto& block = layer.attention) {
    // Each tensor rank needs a whole key head, so some may be kept twice.
    const double queries_keys_values =
        block->heads * block->key_size +
        std::max(block->kv_heads, plan.tensor) * (block->key_size + block->value_size);
    bytes += input_bytes * block->heads * block->value_size;
    bytes += value_bytes * block->latent * plan.tensor;
    if (all || block->latent == 0) bytes += value_bytes * queries_keys_values;
    if (all && !plan.flash_attention) bytes += (2 * value_bytes + 1) * block->heads * block->keys;
  }
  if (const auto& block = layer.recurrence) {
    bytes += value_bytes * (block->convolved + 2 * block->width) + input_bytes * block->width;
  }
  return bytes;
}

/// What one micro-batch leaves in a layer for its backward pass. For a GPT layer this is
/// s b h (34 + 5 a s / h) / t, as in Korthikanti et al., arXiv 2205.05198.
double kept_bytes(const Plan& plan, const Layer& layer, Recompute recompute) {
  const double hidden = plan.model.hidden;
  if (recompute == Recompute::full) return value_bytes * plan.residual_tokens() * hidden;
  if (recompute == Recompute::selective && plan.software == Software::torchtitan) {
    return kept_bytes(plan, layer, Recompute::none) / 2;
  }
  const double input_bytes = plan.quantised() ? 1 : value_bytes;  // for each input of a product
  const double mask_bytes = has_dropout(layer) ? 1 : 0;
  const double routed = layer.experts ? layer.experts->active * layer.experts->hidden : 0;
  const double outside =
      layer.blocks * hidden * (value_bytes + input_bytes + mask_bytes) + routed * input_bytes;
  const double inside = kept_in_blocks(plan, layer, recompute == Recompute::none, input_bytes);
  return plan.residual_tokens() * outside + plan.tokens * inside / plan.tensor;
}

double mean_kept_bytes(const Plan& plan, Recompute recompute) {
  return plan.task.per_layer(
      [&](const Layer& layer) { return kept_bytes(plan, layer, recompute); });
}

/// Parameters for which a GPU holds a value that ZeRO divides from stage `divided_from` on.
double held(const Plan& plan, const Stage& stage, std::int64_t divided_from) {
  return plan.layout.zero >= divided_from ? plan.shard_of(stage)
                                          : stage.common_parameters + stage.expert_parameters;
}

/// Parameters that a GPU is working on, and so holds whole: those of two layers, or of a chunk.
double in_use(const Plan& plan, const Stage& stage) {
  const double whole = stage.common_parameters + stage.expert_parameters;
  return std::min(whole,
                  plan.run_length() > 1 ? whole / plan.shape.chunks : 2 * whole / stage.layers);
}

double held_in_use(const Plan& plan, const Stage& stage, std::int64_t divided_from) {
  return std::min(stage.common_parameters + stage.expert_parameters,
                  held(plan, stage, divided_from) + in_use(plan, stage));
}

}  // namespace

MemoryBreakdown memory_of(const Plan& plan, const Stage& stage) {
  const Task& task = plan.task;
  const double in_flight = plan.schedule.in_flight(plan.shape, stage.index);
  const double versions = plan.schedule.stashes_weights ? in_flight : 1;
  // PyTorch's FSDP casts the master weights as it gathers them, and keeps no 16-bit shard.
  const bool casts = plan.software != Software::megatron && plan.layout.zero == 3 &&
                     !plan.schedule.stashes_weights;
  const double weights = casts ? in_use(plan, stage) : versions * held_in_use(plan, stage, 3);
  // The published recipes of today's Megatron add up gradients in 16 bits, and need the room.
  const bool narrow = plan.software == Software::megatron && !task.early_megatron;
  const double gradient = narrow ? value_bytes : gradient_bytes;

  const double kept = mean_kept_bytes(plan, plan.layout.recompute);
  const double waiting = in_flight * stage.layers / stage.copies * kept;
  const double recomputed_layer = mean_kept_bytes(plan, Recompute::none) - kept;
  const double logits = (1 + plan.model.mtp_modules) * (value_bytes + 4) * plan.tokens *
                        plan.model.vocabulary / plan.tensor;
  MemoryBreakdown memory{
      .weights = value_bytes * weights,
      .gradients = gradient * held_in_use(plan, stage, 2),
      .optimizer = task.spec.optimizer_bytes * held(plan, stage, 1),
      .activations = waiting + std::max(recomputed_layer, stage.outputs * logits)};

  const double excess = memory.total() - task.gpu.memory_gib * bytes_per_gib;
  if (excess > 0 && excess < most_offloaded * waiting &&
      task.spec.offload.value_or(!task.early_megatron)) {
    memory.offloaded = excess + 1;  // a byte more, against rounding
    memory.activations -= memory.offloaded;
  }
  return memory;
}

MemoryBreakdown memory_of(const Plan& plan) {
  const auto fullness = [&](const MemoryBreakdown& memory) {
    return std::pair(memory.total() > plan.task.gpu.memory_gib * bytes_per_gib,
                     memory.total() + memory.offloaded);
  };
  MemoryBreakdown fullest;
  for (const Stage& stage : plan.extreme_stages()) {
    const MemoryBreakdown memory = memory_of(plan, stage);
    if (fullness(memory) > fullness(fullest)) fullest = memory;
  }
  return fullest;
}

double state_bytes_per_gpu(const Plan& plan) {
  double most = 0;
  for (const Stage& stage : plan.extreme_stages()) {
    most = std::max(most, value_bytes * held(plan, stage, 3) +
                              plan.task.spec.optimizer_bytes * held(plan, stage, 1));
  }
  return most;
}

}  // namespace faultline::workload
