#include "workload/kernels.hpp"

#include <algorithm>

namespace faultline::workload {
namespace {

// These are assumed, for all GPUs.
constexpr double kernel_seconds = 1e-5;          // to start and drain a kernel on the GPU
constexpr double idle_outputs = 54 * 256 * 128;  // the last wave of tiles is half empty on average
// The share of memory bandwidth in a memory-bound product.
constexpr double streaming_efficiency = 0.8;
constexpr double fp4_cast_factor = 2;   // FP4 also rotates and rounds stochastically
constexpr double attention_tile = 128;  // in keys, and the head size that suits it

/// How matrices are multiplied.
struct MatmulFormat {
  double rate;         // FLOP/s of a very large product
  double input_bytes;  // the size of one input value
};

MatmulFormat matmul_format(const Plan& plan, NumberFormat format) {
  const Gpu& gpu = plan.task.gpu;
  const Calibration& constants = plan.task.constants;
  const double share = 1e12 * gpu.efficiency.matmul;
  if (format == NumberFormat::fp8) return {gpu.fp8_tflops * share, 1};
  if (format == NumberFormat::fp4) return {gpu.fp4_tflops * constants.fp4_yield * share, 0.5};
  return {gpu.tflops * share, value_bytes};
}

/// `count` products of an m x k with a k x n matrix, in one kernel.
Pass product(const Plan& plan, MatmulFormat matmul_type, double count, double m, double k,
             double n) {
  // Narrower inputs make a step of the inner loop quicker, but not the start and the store.
  const double overhead = plan.task.constants.tile_overhead * value_bytes / matmul_type.input_bytes;
  const double matmul = 2 * (count * m * n + idle_outputs) * (k + overhead) / matmul_type.rate;
  const double bytes = count * (matmul_type.input_bytes * (m * k + k * n) + value_bytes * m * n);
  const double streaming = bytes / (plan.task.gpu.memory_gb_s * 1e9 * streaming_efficiency);
  return {.matmul = matmul,
          .memory_bound = kernel_seconds + std::max(0.0, streaming - matmul),
          .host = plan.task.constants.launch_seconds};
}

/// A product and the two that give its gradients.
Cost trained_product(const Plan& plan, MatmulFormat matmul_type, double count, double rows,
                     double depth, double columns) {
  Cost cost;
  cost.forward = product(plan, matmul_type, count, rows, depth, columns);
  cost.backward = product(plan, matmul_type, count, depth, rows, columns);
  cost.weights = cost.backward.total();
  cost.backward.add(product(plan, matmul_type, count, rows, columns, depth));
  return cost;
}

/// The cost of a matrix that is divided into `parts`. A quantised product first casts its input,
/// and in the backward pass the gradient of its output.
Cost matrix_cost(const Plan& plan, MatmulFormat matmul_type, const Matrix& matrix, double parts,
                 double rows, double count) {
  const double inputs = matrix.inputs / (matrix.split == Split::inputs ? parts : 1);
  const double outputs = matrix.outputs / (matrix.split == Split::outputs ? parts : 1);
  Cost cost = trained_product(plan, matmul_type, count, rows, inputs, outputs);
  if (!plan.quantised()) return cost;
  const double bytes =
      plan.task.constants.cast_bytes * (plan.precision == NumberFormat::fp4 ? fp4_cast_factor : 1);
  cost.add(elementwise_cost(plan, count * rows, inputs * bytes, outputs * bytes));
  return cost;
}

/// One kernel that skips the masked tiles of scores, and computes the others again on the way back.
Cost flash_attention_cost(const Plan& plan, const Attention& block) {
  const Gpu& gpu = plan.task.gpu;
  // The edge of a window cuts through tiles, and narrow heads wait for their softmax.
  const double keys =
      std::clamp(plan.model.sequence / 2, block.causal_keys, block.causal_keys + attention_tile);
  const double narrowness = std::max(1.0, (1 + attention_tile / block.value_size) / 2);
  const double rate = gpu.tflops * 1e12 * gpu.efficiency.attention;
  const double per_width = 2 * plan.tokens * block.heads / plan.tensor * keys * narrowness / rate;
  const double indexer = plan.tokens * block.index_products / plan.tensor / rate;
  Cost cost;
  cost.forward.matmul = per_width * (block.key_size + block.value_size) + indexer;
  cost.backward.matmul = per_width * (3 * block.key_size + 2 * block.value_size) + 2 * indexer;
  cost.forward.host = cost.backward.host = 2 * plan.task.constants.launch_seconds;
  return cost;
}

}  // namespace

void Pass::add(const Pass& other, double times) {
  matmul += times * other.matmul;
  memory_bound += times * other.memory_bound;
  tensor += times * other.tensor;
  context += times * other.context;
  expert += times * other.expert;
  launch += times * other.launch;
  host += times * other.host;
}

Pass Cost::all_passes() const {
  Pass sum = forward;
  sum.add(recomputed);
  sum.add(backward);
  return sum;
}

void Cost::add(const Cost& other, double times) {
  forward.add(other.forward, times);
  recomputed.add(other.recomputed, times);
  backward.add(other.backward, times);
  weights += times * other.weights;
}

double memory_seconds(const Gpu& gpu, double bytes) {
  return bytes / (gpu.memory_gb_s * 1e9 * gpu.efficiency.memory);
}

Cost linear_cost(const Plan& plan, std::span<const Matrix> matrices) {
  const MatmulFormat matmul_type = matmul_format(plan, plan.precision);
  Cost cost;
  for (const Matrix& matrix : matrices) {
    const double rows = matrix.split == Split::none ? plan.residual_tokens() : plan.tokens;
    cost.add(matrix_cost(plan, matmul_type, matrix, plan.tensor, rows, 1));
  }
  return cost;
}

Cost grouped_cost(const Plan& plan, std::span<const Matrix> matrices, double rows, double count) {
  const Calibration& constants = plan.task.constants;
  MatmulFormat matmul_type = matmul_format(plan, plan.precision);
  matmul_type.rate *= constants.expert_efficiency;
  const double host = count * constants.expert_seconds * (plan.quantised() ? 2 : 1);
  Cost cost;
  for (const Matrix& matrix : matrices) {
    cost.add(matrix_cost(plan, matmul_type, matrix, plan.expert_tensor, rows, count));
    cost.forward.host += host;
    cost.backward.host += 2 * host;
  }
  return cost;
}

Cost router_cost(const Plan& plan, const Matrix& router) {
  Cost cost = trained_product(plan, matmul_format(plan, NumberFormat::bf16), 1,
                              plan.residual_tokens(), router.inputs, router.outputs);
  cost.forward.host += plan.task.constants.routing_seconds;
  cost.backward.host += plan.task.constants.routing_seconds;
  return cost;
}

Cost elementwise_cost(const Plan& plan, double elements, double forward_bytes,
                      double backward_bytes) {
  const auto kernel = [&](double bytes) {
    return Pass{.memory_bound = kernel_seconds + memory_seconds(plan.task.gpu, elements * bytes),
                .host = plan.task.constants.launch_seconds};
  };
  return {.forward = kernel(forward_bytes), .recomputed = {}, .backward = kernel(backward_bytes)};
}

Cost attention_cost(const Plan& plan, const Attention& block) {
  if (plan.flash_attention) return flash_attention_cost(plan, block);
  const double count = real(plan.layout.micro_batch) * block.heads / plan.tensor;
  const double queries = plan.model.sequence / plan.context;
  const double scores = count * queries * block.keys;
  const MatmulFormat matmul_type = matmul_format(plan, NumberFormat::bf16);
  Cost cost = trained_product(plan, matmul_type, count, queries, block.key_size, block.keys);
  cost.add(trained_product(plan, matmul_type, count, queries, block.keys, block.value_size));
  cost.weights = 0;                                // keys and values are activations
  cost.add(elementwise_cost(plan, scores, 4, 6));  // softmax
  cost.add(elementwise_cost(plan, scores, 5, 5));  // dropout, with its mask
  return cost;
}

Cost output_cost(const Plan& plan) {
  const Transformer& model = plan.model;
  const double words = model.vocabulary / plan.tensor;
  Cost head = trained_product(plan, matmul_format(plan, NumberFormat::bf16), 1, plan.tokens,
                              model.embedding_size, words);
  head.add(elementwise_cost(plan, plan.tokens * words, 30, 14));  // cross-entropy in 32 bits
  Cost cost;
  cost.add(head, 1 + model.mtp_modules);
  cost.add(linear_cost(plan, {&model.mtp_projection, 1}), model.mtp_modules);
  if (model.outer_weights > 0) {
    const Matrix outer{model.hidden, model.outer_weights / model.hidden, Split::outputs};
    cost.add(linear_cost(plan, {&outer, 1}));
  }
  return cost;
}

}  // namespace faultline::workload
