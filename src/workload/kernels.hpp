#pragma once

#include <span>

#include "workload/plan.hpp"

namespace faultline::workload {

/// Seconds of one pass on one GPU, by what limits it.
struct Pass {
  double matmul = 0;
  double memory_bound = 0;
  double tensor = 0;
  double context = 0;
  double expert = 0;
  double launch = 0;  // the GPU waits for the host

  double host = 0;  // the host launches kernels, mostly while the GPU works

  [[nodiscard]] double computation() const { return matmul + memory_bound; }
  [[nodiscard]] double total() const { return computation() + tensor + context + expert + launch; }

  void add(const Pass& other, double times = 1);
};

/// The passes of one micro-batch through some part of the model.
struct Cost {
  Pass forward;
  Pass recomputed;
  Pass backward;       // all gradients
  double weights = 0;  // the part of `backward` that computes the weights' gradients

  [[nodiscard]] Pass all_passes() const;

  void add(const Cost& other, double times = 1);
};

double memory_seconds(const Gpu& gpu, double bytes);

/// The tokens of a micro-batch through one GPU's part of each matrix.
Cost linear_cost(const Plan& plan, std::span<const Matrix> matrices);

/// Like linear_cost, for the `count` experts on one GPU, which get `rows` tokens each.
Cost grouped_cost(const Plan& plan, std::span<const Matrix> matrices, double rows, double count);

/// The router's scores, which are never quantised.
Cost router_cost(const Plan& plan, const Matrix& router);

/// Kernels that only move `elements` values, with so many bytes of traffic for each.
Cost elementwise_cost(const Plan& plan, double elements, double forward_bytes,
                      double backward_bytes);

/// The cost of going from queries, keys and values to their weighted sum.
Cost attention_cost(const Plan& plan, const Attention& block);

/// The logits and the loss, also of multi-token prediction.
Cost output_cost(const Plan& plan);

}  // namespace faultline::workload
