#include "workload/layer.hpp"

#include <algorithm>
#include <cmath>

#include "workload/network.hpp"

namespace faultline::workload {
namespace {

constexpr double paired_overlap = 0.8;  // assumed: DualPipe sets cores aside for its all-to-all

Cost activation_cost(const Plan& plan, const Mlp& mlp, double elements) {
  return mlp.gated ? elementwise_cost(plan, elements, 6, 10)
                   : elementwise_cost(plan, elements, 4, 8);
}

Cost mlp_cost(const Plan& plan, const Mlp& mlp) {
  if (mlp.width == 0) return {};
  Cost cost = linear_cost(plan, mlp.matrices);
  cost.add(activation_cost(plan, mlp, plan.tokens * mlp.width / plan.tensor));
  return cost;
}

Cost experts_cost(const Plan& plan, const Experts& block) {
  const double own_tokens = plan.tokens / plan.tensor;
  const double routed = own_tokens * plan.expert_tensor * block.active;
  const double here = block.count / plan.expert;
  Cost cost = grouped_cost(plan, block.each.matrices, routed / here, here);
  cost.add(activation_cost(
      plan, block.each,
      routed * block.each.width / plan.expert_tensor * plan.task.constants.expert_traffic));
  cost.add(mlp_cost(plan, block.shared));
  cost.add(linear_cost(plan, block.compression));
  cost.add(router_cost(plan, block.router));
  cost.add(elementwise_cost(plan, routed * block.hidden, 8, 8));  // sorting tokens, and back

  // Each pass sends the tokens out and brings the results back, both in 16 bits.
  const Group group(plan.task, Traffic::expert, plan.layout.expert, plan.layout.expert_tensor());
  cost.forward.expert = cost.backward.expert =
      2 * group.all_to_all(value_bytes * own_tokens * block.hidden, block.active);
  return cost;
}

/// Keys and values are gathered for each pass, and their gradients scattered.
void add_context_exchange(const Plan& plan, const Attention& block, Cost& scores) {
  const Group group(plan.task, Traffic::context, plan.layout.context, plan.layout.tensor);
  const double kv_heads = std::max(1.0, block.kv_heads / plan.tensor);
  const double once = group.all_gather(value_bytes * plan.tokens * plan.context * kv_heads *
                                       (block.key_size + block.value_size));
  const bool hidden =
      plan.layer_overlap || (plan.software == Software::megatron && plan.flash_attention);
  const double share = hidden ? plan.task.constants.other_overlap : 0;
  scores.forward.context = exposed(once, scores.forward.matmul, share);
  scores.backward.context = exposed(2 * once, scores.backward.matmul, share);
}

/// What attention does between its input and its output matrices.
Cost scores_cost(const Plan& plan, const Attention& block) {
  Cost cost = attention_cost(plan, block);
  add_context_exchange(plan, block, cost);
  if (block.kv_heads < plan.tensor) {
    // No GPU computes a whole key head. Megatron gathers all queries, keys and values, and each GPU
    // picks out its own.
    const double width =
        block.heads * block.key_size + block.kv_heads * (block.key_size + block.value_size);
    cost.forward.tensor = cost.backward.tensor =
        Group(plan.task, Traffic::tensor, plan.layout.tensor, 1)
            .all_gather(value_bytes * plan.tokens * width);
  }
  return cost;
}

/// The convolution and the scan are bound by memory. Context ranks trade tokens for heads.
Cost scan_cost(const Plan& plan, const Recurrence& block) {
  constexpr double kernels = 10;           // assumed
  constexpr double backward_factor = 2.5;  // assumed: it computes the states again
  const double bytes = plan.task.constants.scan_bytes / kernels;
  const double tokens = plan.tokens / plan.tensor;
  Cost cost;
  cost.add(elementwise_cost(plan, tokens * block.width, bytes, backward_factor * bytes), kernels);
  const Group group(plan.task, Traffic::context, plan.layout.context, plan.layout.tensor);
  cost.forward.context = cost.backward.context =
      group.all_to_all(value_bytes * tokens * (block.convolved + 2 * block.width), 1);
  return cost;
}

/// One gather of a micro-batch for each block of the layer.
double gather_seconds(const Plan& plan, const Layer& layer) {
  const auto among = [&](std::int64_t gpus) {
    return Group(plan.task, Traffic::tensor, gpus, 1)
        .all_gather(value_bytes * plan.tokens / plan.tensor * real(gpus) * plan.model.hidden);
  };
  const double once = among(plan.layout.tensor);
  if (!layer.experts || plan.expert_tensor == plan.tensor) return layer.blocks * once;
  const bool only_routed = layer.dense.width == 0 && layer.experts->shared.width == 0;
  return (layer.blocks - (only_routed ? 1 : 0)) * once + among(plan.layout.expert_tensor());
}

/// Each block has an all-reduce in each pass. Megatron runs those of the backward pass beside the
/// weight gradients. With sequence parallelism it also gathers the block's input again there.
void add_tensor_exchange(const Plan& plan, const Layer& layer, Cost& products) {
  const double share = plan.task.constants.tensor_overlap;
  const bool megatron = plan.software == Software::megatron;
  const double once = gather_seconds(plan, layer);
  const double regather = megatron && plan.sequence_parallel ? once : 0;
  if (plan.layer_overlap) {
    products.forward.tensor = exposed(2 * once, products.forward.matmul, share);
    products.backward.tensor = exposed(2 * once + regather, products.backward.matmul, share);
  } else {
    products.forward.tensor = 2 * once;
    products.backward.tensor = exposed(2 * once, megatron ? products.weights : 0, share) + regather;
  }
}

/// The layer's matrices, with their activations and the exchanges around them.
Cost products_cost(const Plan& plan, const Layer& layer) {
  Cost cost = mlp_cost(plan, layer.dense);
  if (layer.attention) cost.add(linear_cost(plan, layer.attention->matrices));
  if (layer.recurrence) cost.add(linear_cost(plan, layer.recurrence->matrices));
  if (layer.experts) cost.add(experts_cost(plan, *layer.experts));
  cost.add(linear_cost(plan, layer.extra));
  add_tensor_exchange(plan, layer, cost);
  return cost;
}

Cost small_kernels_cost(const Plan& plan, const Layer& layer) {
  const double residual = plan.residual_tokens() * plan.model.hidden;
  Cost cost;
  cost.add(elementwise_cost(plan, residual, 4, 10), layer.blocks);  // norms
  cost.add(has_dropout(layer) ? elementwise_cost(plan, residual, 7, 13)
                              : elementwise_cost(plan, residual, 6, 6),
           layer.blocks);  // residual sums
  if (layer.attention && plan.flash_attention) {
    const Attention& block = *layer.attention;
    const double rotated =
        plan.tokens / plan.tensor * (block.heads + block.kv_heads) * block.key_size;
    cost.add(elementwise_cost(plan, rotated, 4, 8));  // positions, and the kernel's own layout
  }
  return cost;
}

/// Megatron computes the scores again, and what is cheap for its size.
Pass megatron_selective_pass(const Plan& plan, const Layer& layer, const Cost& scores) {
  Pass recomputed = plan.flash_attention ? Pass{} : scores.forward;
  if (layer.attention && layer.attention->latent > 0) {
    recomputed.add(linear_cost(plan, std::span(layer.attention->matrices).subspan(1, 2)).forward);
  }
  if (layer.dense.gated || (layer.experts && layer.experts->each.gated)) {
    recomputed.add(
        elementwise_cost(plan, plan.tokens * layer.active_ffn() / plan.tensor, 6, 0).forward);
  }
  return recomputed;
}

/// torchtitan keeps the result of attention and of every other product.
Pass torchtitan_selective_pass(const Cost& products, const Cost& small_kernels) {
  Pass recomputed = small_kernels.forward;
  recomputed.add(products.forward, 0.5);
  recomputed.memory_bound += products.forward.memory_bound / 2;
  return recomputed;
}

/// The slower of the host and the GPU sets the pace. Their kernels differ in length, so the change
/// from one to the other is gradual, as in a 4-norm.
void add_wait_for_host(Pass& pass) {
  const double gpu = pass.total() * pass.total();
  const double host = pass.host * pass.host;
  pass.launch = std::max(0.0, std::sqrt(std::sqrt(gpu * gpu + host * host)) - pass.total());
}

void add_wait_for_host(Cost& cost) {
  add_wait_for_host(cost.forward);
  add_wait_for_host(cost.backward);
  // As far as the host sets the pace, the weight gradients take their third of its launches.
  const double busy = 1 - cost.backward.launch / cost.backward.total();
  const double paced_by_gpu = busy * busy * busy;
  cost.weights = paced_by_gpu * cost.weights + (1 - paced_by_gpu) * cost.backward.total() / 3;
}

/// The all-to-all of one micro-batch can only run beside the passes of another. Megatron arranges
/// that in an interleaved pipeline.
void hide_expert_exchange(const Plan& plan, Cost& cost) {
  const bool interleaved = plan.software == Software::megatron && plan.overlap &&
                           plan.shape.stages > 1 && plan.shape.chunks > 1;
  if (!plan.schedule.pairs_passes && !interleaved) return;
  const double share = interleaved ? plan.task.constants.other_overlap : paired_overlap;
  const Pass both = cost.all_passes();
  cost.forward.expert = cost.backward.expert = exposed(both.expert, both.computation(), share) / 2;
}

Cost cost_of_kind(const Plan& plan, const Layer& layer) {
  const Cost products = products_cost(plan, layer);
  const Cost small_kernels = small_kernels_cost(plan, layer);
  const Cost scores = layer.attention ? scores_cost(plan, *layer.attention) : Cost{};
  Cost cost = products;
  cost.add(small_kernels);
  cost.add(scores);
  if (layer.recurrence) cost.add(scan_cost(plan, *layer.recurrence));

  hide_expert_exchange(plan, cost);
  if (layer.blocks > 0) add_wait_for_host(cost);
  if (plan.layout.recompute == Recompute::full) cost.recomputed = cost.forward;
  if (plan.layout.recompute == Recompute::selective) {
    cost.recomputed = plan.software == Software::torchtitan
                          ? torchtitan_selective_pass(products, small_kernels)
                          : megatron_selective_pass(plan, layer, scores);
  }
  return cost;
}

}  // namespace

Cost layer_cost(const Plan& plan) {
  Cost average;
  for (std::size_t kind = 0; kind < plan.model.kinds.size(); ++kind) {
    average.add(cost_of_kind(plan, plan.model.kinds[kind]), plan.task.mix[kind]);
  }
  return average;
}

}  // namespace faultline::workload
