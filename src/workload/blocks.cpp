#include "workload/blocks.hpp"

#include <algorithm>
#include <cmath>

namespace faultline::workload {
namespace {

double number_or(std::optional<std::int64_t> size, double otherwise = 0) {
  return size ? static_cast<double>(*size) : otherwise;
}

std::vector<Matrix> attention_matrices(const LayerSpec& spec, const Attention& block,
                                       double hidden) {
  const double input = number_or(spec.attention_input, hidden);
  const double query_rank = number_or(spec.query_rank);
  const double values = block.heads * block.value_size;
  const double queries = block.heads * block.key_size;
  const double gate = spec.attention_gate.value_or(false) ? values : 0;
  const double kv_matrices = number_or(spec.kv_matrices, 2);
  const double keys_and_values = block.kv_heads * ((kv_matrices > 0 ? block.key_size : 0) +
                                                   (kv_matrices > 1 ? block.value_size : 0));
  std::vector<Matrix> matrices;
  if (block.latent > 0) {
    const double unrotated = block.key_size - number_or(spec.rotary_size);
    matrices = {
        {input, block.latent, Split::none},
        {query_rank > 0 ? query_rank : input, queries, Split::outputs},
        {number_or(spec.kv_rank), block.kv_heads * (unrotated + block.value_size), Split::outputs}};
    if (gate > 0) matrices.push_back({input, gate, Split::outputs});
  } else if (query_rank > 0) {
    matrices = {{input, query_rank + keys_and_values + gate, Split::none},
                {query_rank, queries, Split::outputs}};
  } else {
    matrices = {{input, queries + keys_and_values + gate, Split::outputs}};
  }
  const double groups = number_or(spec.output_groups, 1);
  const double compressed = groups * number_or(spec.output_rank);
  if (compressed > 0) matrices.push_back({values / groups, compressed, Split::outputs});
  matrices.push_back({compressed > 0 ? compressed : values, hidden, Split::inputs});
  return matrices;
}

/// Adds up to `most` of the `span` keys before a query. Early queries have fewer before them.
void add_keys(Attention& block, double most, double span) {
  const double seen = most > 0 ? std::min(most, span) : span;
  block.keys += seen;
  block.causal_keys += seen - seen * seen / (2 * span);
}

Attention attention_of(const LayerSpec& spec, double hidden, double sequence) {
  Attention block;
  block.heads = number_or(spec.heads);
  block.kv_heads = number_or(spec.kv_heads, block.heads);
  const double head_size = number_or(spec.head_size, hidden / block.heads);
  block.key_size = head_size + number_or(spec.rotary_size);
  block.value_size = number_or(spec.value_size, head_size);
  if (spec.kv_rank > 0) {
    block.latent =
        number_or(spec.kv_rank) + number_or(spec.rotary_size) + number_or(spec.query_rank);
  }
  block.matrices = attention_matrices(spec, block, hidden);

  const double span =
      spec.attention_chunk > 0 ? std::min(number_or(spec.attention_chunk), sequence) : sequence;
  if (spec.window > 0) add_keys(block, number_or(spec.window), span);
  if (spec.window <= 0 || spec.key_stride > 0 || spec.top_keys > 0) {
    const double candidates = span / std::max(1.0, number_or(spec.key_stride));
    add_keys(block, number_or(spec.top_keys), candidates);
    block.index_products = candidates * number_or(spec.index_size);
  }
  return block;
}

Recurrence recurrence_of(const LayerSpec& spec, double hidden) {
  using enum RecurrenceKind;
  Recurrence block;
  const RecurrenceKind kind = block.kind = spec.recurrence.value_or(none);
  const double heads = block.heads = number_or(spec.state_heads);
  const double head_size = number_or(spec.state_head_size, 1);
  const double width = block.width = heads * head_size;
  const double state = number_or(spec.state_size, 1);
  const double groups = number_or(spec.state_groups, kind == mamba || kind == mamba2 ? 1 : heads);
  const double keys = groups * state;  // and as many queries; Mamba calls them B and C
  const double rank = number_or(spec.state_rank, kind == mamba ? std::ceil(hidden / 16) : 0);

  block.convolved = width;
  block.small_parameters = width;
  if (kind == channelwise) {
    block.matrices = {{hidden, 2 * width, Split::outputs}};
  } else if (kind == mamba) {
    block.matrices = {{hidden, 2 * width, Split::outputs},
                      {width, rank + 2 * state, Split::inputs},
                      {rank, width, Split::outputs}};
    block.small_parameters += width * (state + 2);
  } else if (kind == delta && rank > 0) {  // Kimi Delta Attention: gates for decay and output
    block.convolved += 2 * keys;
    block.matrices = {{hidden, block.convolved + heads, Split::outputs},
                      {hidden, 2 * rank, Split::none},
                      {rank, keys + width, Split::outputs}};
  } else {
    block.convolved += 2 * keys;
    const double gates = width + (kind == delta ? 2 : kind == mamba2 ? 1 : 0) * heads;
    block.matrices = {{hidden, block.convolved + gates, Split::outputs}};
    if (kind == mamba2) block.small_parameters += block.convolved;
  }
  block.matrices.push_back({width, hidden, Split::inputs});

  const double convolution = block.convolved * number_or(spec.convolution);
  block.small_parameters += convolution;
  // The scan writes the state and reads it. The delta rule also reads it before it writes.
  block.products = convolution + (kind == delta ? 3 : 2) * width * state;
  return block;
}

Mlp mlp_of(const LayerSpec& spec, double hidden, double width) {
  if (width == 0) return {};
  const bool gated = spec.gated.value_or(false);
  return {width,
          gated,
          {{hidden, (gated ? 2 : 1) * width, Split::outputs}, {width, hidden, Split::inputs}}};
}

Experts experts_of(const LayerSpec& spec, double hidden, double ffn) {
  Experts block;
  block.count = number_or(spec.experts);
  block.active = number_or(spec.active_experts);
  block.hidden = spec.expert_hidden > 0 ? number_or(spec.expert_hidden) : hidden;
  block.each = mlp_of(spec, block.hidden, number_or(spec.expert_ffn, ffn));
  block.shared = mlp_of(spec, hidden, number_or(spec.shared_ffn));
  block.router = {hidden, block.count};
  if (spec.expert_hidden > 0) block.compression = {{hidden, block.hidden}, {block.hidden, hidden}};
  return block;
}

void count_parameters(const LayerSpec& spec, double hidden, Layer& layer) {
  double tieable = parameters_in(layer.dense.matrices);
  double own = layer.blocks * hidden + parameters_in(layer.extra);  // with the norms
  double small = number_or(spec.extra_parameters);
  double routed = 0;
  if (const auto& block = layer.attention) {
    tieable += parameters_in(block->matrices);
    layer.products +=
        block->keys * block->heads * (block->key_size + block->value_size) + block->index_products;
  }
  if (const auto& block = layer.recurrence) {
    own += parameters_in(block->matrices);
    small += block->small_parameters;
    layer.products += block->products;
  }
  if (const auto& block = layer.experts) {
    own += parameters_in({block->router}) + parameters_in(block->compression) +
           parameters_in(block->shared.matrices);
    routed = block->active * parameters_in(block->each.matrices);
    layer.expert_parameters = block->count * parameters_in(block->each.matrices);
  }
  layer.products += tieable + own + routed;
  layer.common_parameters = (spec.tied_weights.value_or(false) ? 0 : tieable) + own + small;
  layer.active_parameters = layer.common_parameters + routed;
  (layer.experts ? layer.expert_parameters : layer.common_parameters) +=
      number_or(spec.idle_parameters);
}

}  // namespace

double parameters_in(const std::vector<Matrix>& matrices) {
  double sum = 0;
  for (const Matrix& matrix : matrices) sum += matrix.inputs * matrix.outputs;
  return sum;
}

double Layer::active_ffn() const {
  return dense.width +
         (experts ? experts->active * experts->each.width + experts->shared.width : 0);
}

Layer layer_of(const LayerSpec& spec, double hidden, double sequence) {
  using enum MlpKind;
  Layer layer;
  const double ffn = number_or(spec.ffn, 4 * hidden);
  if (spec.attention == true) layer.attention = attention_of(spec, hidden, sequence);
  if (spec.recurrence > RecurrenceKind::none) layer.recurrence = recurrence_of(spec, hidden);
  if (spec.mlp == dense || spec.mlp == both) layer.dense = mlp_of(spec, hidden, ffn);
  if (spec.mlp == experts || spec.mlp == both) layer.experts = experts_of(spec, hidden, ffn);
  if (spec.extra_weights > 0) {
    layer.extra = {{hidden, number_or(spec.extra_weights) / hidden, Split::outputs}};
  }
  layer.blocks =
      (layer.attention ? 1 : 0) + (layer.recurrence ? 1 : 0) + (spec.mlp != none ? 1 : 0);
  count_parameters(spec, hidden, layer);
  return layer;
}

}  // namespace faultline::workload
