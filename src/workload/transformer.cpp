#include "workload/transformer.hpp"

#include <numeric>

#include "workload/layer_specs.hpp"

namespace faultline::workload {

Transformer::Transformer(const TransformerSpec& spec) {
  const LayerSpecs specs = layer_specs_of(spec);
  const auto size = [](std::optional<std::int64_t> given) {
    return static_cast<double>(given.value_or(0));
  };
  layers = size(spec.layers);
  hidden = size(spec.hidden);
  sequence = size(spec.sequence);
  vocabulary = size(spec.vocabulary);
  embedding_size = spec.embedding_size ? size(spec.embedding_size) : hidden;
  tied_embeddings = spec.tied_embeddings.value_or(true);
  outer_weights = size(spec.outer_weights);
  outer_parameters = size(spec.outer_parameters);
  order = specs.order;
  mtp_modules = size(spec.mtp_layers);
  mtp_projection = {2 * hidden, hidden, Split::outputs};
  mtp_order = specs.mtp_order;

  const auto suit = [](std::int64_t& divisor, double count) {
    divisor = std::gcd(divisor, static_cast<std::int64_t>(count));
  };
  for (const LayerSpec& kind : specs.kinds) {
    const Layer& layer = kinds.emplace_back(layer_of(kind, hidden, sequence));
    if (layer.attention) suit(whole_heads, layer.attention->heads);
    if (layer.attention) suit(whole_kv_heads, layer.attention->kv_heads);
    if (layer.recurrence) suit(whole_heads, layer.recurrence->heads);
    if (layer.experts) suit(whole_experts, layer.experts->count);
  }
  if (whole_heads == 0) suit(whole_heads, hidden);
  if (whole_kv_heads == 0) whole_kv_heads = whole_heads;
}

double Transformer::sum_over(const std::vector<std::size_t>& some, double Layer::*figure) const {
  double sum = 0;
  for (const std::size_t kind : some) sum += kinds[kind].*figure;
  return sum;
}

double Transformer::parameters_outside_layers() const {
  const double last_norm = hidden;
  return (tied_embeddings ? 1 : 2) * vocabulary * embedding_size + last_norm + outer_weights +
         outer_parameters;
}

double Transformer::parameters() const {
  return sum_over(order, &Layer::common_parameters) + sum_over(order, &Layer::expert_parameters) +
         parameters_outside_layers();
}

double Transformer::active_parameters() const {
  return sum_over(order, &Layer::active_parameters) + parameters_outside_layers();
}

double Transformer::mtp_parameters() const {
  const double norms = 3 * hidden;
  return mtp_modules *
         (sum_over(mtp_order, &Layer::common_parameters) +
          sum_over(mtp_order, &Layer::expert_parameters) + parameters_in({mtp_projection}) + norms);
}

double Transformer::flops_per_token() const {
  const double output = vocabulary * embedding_size;
  const double module =
      parameters_in({mtp_projection}) + sum_over(mtp_order, &Layer::products) + output;
  return 6 * (sum_over(order, &Layer::products) + outer_weights + output + mtp_modules * module);
}

}  // namespace faultline::workload
