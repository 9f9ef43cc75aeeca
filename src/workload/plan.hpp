#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "faultline/core/arithmetic.hpp"
#include "faultline/workload/estimate.hpp"
#include "faultline/workload/schedules.hpp"
#include "workload/calibration.hpp"
#include "workload/transformer.hpp"

namespace faultline::workload {

/// What stays the same while layouts are tried.
struct Task {
  /// Throws InputError.
  static Task of(const WorkloadSpec& spec, const WorkloadSite& site, const Calibration& constants);

  const WorkloadSpec& spec;
  const WorkloadSite& site;
  Transformer model;
  Gpu gpu;
  const Calibration& constants;
  bool early_megatron;

  // Stages are taken to be balanced, so each has the model's mix of layers. Those for multi-token
  // prediction count among them.
  std::int64_t layers;
  std::vector<double> mix;  // the share of each of the model's kinds

  /// The mean of `figure` over the layers.
  template <class Figure>
  [[nodiscard]] double per_layer(Figure figure) const {
    double mean = 0;
    for (std::size_t kind = 0; kind < mix.size(); ++kind) {
      mean += mix[kind] * std::invoke(figure, model.kinds[kind]);
    }
    return mean;
  }

  [[nodiscard]] std::int64_t nvlink_gpus() const {
    return site.nvlink_gpus.value_or(gpu.nvlink_gpus > 0 ? gpu.nvlink_gpus : site.gpus_per_node);
  }
};

/// One way to run a task, with nothing left to choose.
struct Layout {
  std::int64_t tensor;
  std::int64_t context;
  std::int64_t pipeline;
  std::int64_t data;
  std::int64_t expert;
  std::int64_t zero;
  std::int64_t micro_batch;
  std::int64_t chunks;
  Recompute recompute;
  const Schedule* schedule;
  bool uneven;
  std::optional<std::int64_t> given_expert_tensor;

  /// The user's layout. A size that is left open is 1, which divides and fits if anything does.
  static Layout of(const WorkloadSpec& spec);

  /// These are doubles, as an absurd layout would overflow an integer.
  [[nodiscard]] double gpus() const;
  [[nodiscard]] double nodes(std::int64_t gpus_per_node) const;

  /// The GPUs of one stage, which the layers with experts divide in a way of their own.
  [[nodiscard]] std::int64_t stage_gpus() const { return tensor * context * data; }

  /// Unless it is given, experts take data and context ranks first, and then tensor ranks.
  [[nodiscard]] std::int64_t expert_tensor() const;
};

/// What the GPUs of one pipeline stage hold. A two-way schedule adds the mirrored stage.
struct Stage {
  double index = 0;
  double copies = 1;
  double layers = 0;  // in all copies
  double embeddings = 0;
  double outputs = 0;

  // These count the parameters on one GPU, before ZeRO divides them.
  double common_parameters = 0;
  double expert_parameters = 0;
};

/// A task in a valid layout, with its sizes as the formulas use them.
struct Plan {
  Plan(const Task& of_task, const Layout& in_layout);

  const Task& task;
  const Transformer& model;
  const Layout& layout;
  const Schedule& schedule;
  PipelineShape shape;

  double tensor;
  double context;
  double expert;
  double expert_tensor;
  double tokens;  // the tokens of a micro-batch on one GPU
  bool sequence_parallel;
  bool flash_attention;
  bool overlap;
  bool layer_overlap;
  Software software;
  NumberFormat precision;

  /// Matrix products take FP8 or FP4, to which their inputs are first cast.
  [[nodiscard]] bool quantised() const { return precision >= NumberFormat::fp8; }

  /// The tokens between attention and MLP, where only sequence parallelism divides the work.
  [[nodiscard]] double residual_tokens() const { return tokens / (sequence_parallel ? tensor : 1); }

  /// GPUs that hold the same weights, over which ZeRO divides them.
  [[nodiscard]] std::int64_t common_peers() const { return layout.data * layout.context; }
  [[nodiscard]] std::int64_t expert_peers() const {
    return layout.stage_gpus() / (layout.expert * layout.expert_tensor());
  }

  /// Micro-batches that go through a chunk one after another, and so share one ZeRO exchange.
  [[nodiscard]] double run_length() const { return shape.chunks > 1 ? shape.stages : 1; }

  /// The few stages that can be the slowest or the fullest.
  [[nodiscard]] std::vector<Stage> extreme_stages() const;

  /// One GPU's share of a stage's parameters under ZeRO.
  [[nodiscard]] double shard_of(const Stage& stage) const;

 private:
  [[nodiscard]] double layers_in(std::int64_t stage) const;
  [[nodiscard]] Stage stage_at(std::int64_t index) const;
};

// Bytes for each element. Gradients mostly add up in 32 bits, and FP8 keeps 16-bit weights too.
inline constexpr double value_bytes = 2;
inline constexpr double gradient_bytes = 4;

/// GPT's layers train with dropout. Those with a gated MLP, or with a single block, are newer.
inline bool has_dropout(const Layer& layer) {
  return layer.blocks > 1 && !layer.dense.gated && !(layer.experts && layer.experts->each.gated);
}

}  // namespace faultline::workload
