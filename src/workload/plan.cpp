#include "workload/plan.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "faultline/core/input_error.hpp"
#include "workload/gpu_figures.hpp"

namespace faultline::workload {

Task Task::of(const WorkloadSpec& spec, const WorkloadSite& site, const Calibration& constants) {
  Problems problems;
  std::optional<Transformer> model;
  Gpu gpu;
  collect(problems, [&] { model.emplace(spec.model); });
  collect(problems, [&] { gpu = gpu_of(spec, constants); });
  throw_if_any(std::move(problems));

  std::vector<double> mix(model->kinds.size());
  for (const std::size_t kind : model->order) mix[kind] += 1;
  for (const std::size_t kind : model->mtp_order) mix[kind] += model->mtp_modules;
  const double layers = std::accumulate(mix.begin(), mix.end(), 0.0);
  for (double& share : mix) share /= layers;
  return {.spec = spec,
          .site = site,
          .model = std::move(*model),
          .gpu = gpu,
          .constants = constants,
          .early_megatron = is_early_megatron(spec),
          .layers = static_cast<std::int64_t>(layers),
          .mix = std::move(mix)};
}

Layout Layout::of(const WorkloadSpec& spec) {
  const ParallelSpec& parallel = spec.parallel;
  return {.tensor = parallel.tensor,
          .context = parallel.context,
          .pipeline = parallel.pipeline,
          .data = parallel.data,
          .expert = parallel.expert,
          .zero = parallel.zero,
          .micro_batch = spec.micro_batch.value_or(1),
          .chunks = parallel.chunks.value_or(1),
          .recompute = spec.recompute,
          .schedule = &schedule_named(parallel.schedule),
          .uneven = parallel.uneven,
          .given_expert_tensor = parallel.expert_tensor};
}

double Layout::gpus() const { return real(tensor) * real(context) * real(pipeline) * real(data); }

double Layout::nodes(std::int64_t gpus_per_node) const {
  return std::ceil(gpus() / real(gpus_per_node));
}

std::int64_t Layout::expert_tensor() const {
  const std::int64_t from_tensor = expert / std::gcd(expert, context * data);
  return given_expert_tensor.value_or(std::max<std::int64_t>(1, tensor / from_tensor));
}

Plan::Plan(const Task& of_task, const Layout& in_layout)
    : task(of_task),
      model(task.model),
      layout(in_layout),
      schedule(*layout.schedule),
      shape{real(layout.pipeline), real(task.spec.global_batch / layout.data / layout.micro_batch),
            real(layout.chunks)},
      tensor(real(layout.tensor)),
      context(real(layout.context)),
      expert(real(layout.expert)),
      expert_tensor(real(layout.expert_tensor())),
      tokens(real(layout.micro_batch) * model.sequence / context),
      sequence_parallel(task.spec.parallel.sequence_parallel.value_or(
          !task.early_megatron || layout.recompute == Recompute::selective)),
      flash_attention(task.spec.flash_attention.value_or(!task.early_megatron)),
      overlap(task.spec.parallel.overlap.value_or(!task.early_megatron)),
      layer_overlap(task.spec.parallel.layer_overlap),
      software(task.spec.software),
      precision(task.spec.precision) {}

/// Layers that are left over go to the inner stages first, as the ends have the vocabulary.
double Plan::layers_in(std::int64_t stage) const {
  const std::int64_t layers = task.layers;
  const std::int64_t last = layout.pipeline - 1;
  const std::int64_t turn = stage == last ? last : stage == 0 ? last - 1 : stage - 1;
  return real(layers / layout.pipeline + (turn < layers % layout.pipeline ? 1 : 0));
}

Stage Plan::stage_at(std::int64_t index) const {
  const std::int64_t last = layout.pipeline - 1;
  Stage stage{.index = real(index), .copies = 0};
  const auto hold = [&](std::int64_t part) {
    stage.copies += 1;
    stage.layers += layers_in(part);
    stage.embeddings += part == 0 ? 1 : 0;
    stage.outputs += part == last ? 1 : 0;
  };
  hold(index);
  if (schedule.two_way) hold(last - index);
  const double tables = model.tied_embeddings ? std::max(stage.embeddings, stage.outputs)
                                              : stage.embeddings + stage.outputs;
  const double outside =
      tables * model.vocabulary * model.embedding_size + stage.embeddings * model.outer_parameters +
      stage.outputs * (model.outer_weights + model.mtp_modules * model.mtp_projection.inputs *
                                                 model.mtp_projection.outputs);
  stage.common_parameters =
      (stage.layers * task.per_layer(&Layer::common_parameters) + outside) / tensor;
  stage.expert_parameters =
      stage.layers * task.per_layer(&Layer::expert_parameters) / expert_tensor / expert;
  return stage;
}

std::vector<Stage> Plan::extreme_stages() const {
  const std::int64_t last = layout.pipeline - 1;
  return {stage_at(0), stage_at(std::min<std::int64_t>(1, last)), stage_at(last / 2),
          stage_at(last)};
}

double Plan::shard_of(const Stage& stage) const {
  // The two copies of a two-way schedule are peers too.
  return (stage.common_parameters / real(common_peers()) +
          stage.expert_parameters / real(expert_peers())) /
         stage.copies;
}

}  // namespace faultline::workload
