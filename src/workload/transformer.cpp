#include "workload/transformer.hpp"

#include <numeric>

#include "workload/layer_specs.hpp"

namespace faultline::workload {

Transformer::Transformer(const TransformerSpec& spec) {
  const LayerSpecs specs = layer_specs_of(spec);
  const auto size = [](std::optional<std::int64_t> given) {
    return static_cast<double>(given.value_or(0));
  };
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

  const auto include_in = [](std::int64_t& divisor, double count) {
    divisor = std::gcd(divisor, static_cast<std::int64_t>(count));
  };
  for (const LayerSpec& kind : specs.kinds) {
    const Layer& layer = kinds.emplace_back(layer_of(kind, hidden, sequence));
    if (layer.attention) include_in(heads_gcd, layer.attention->heads);
    if (layer.attention) include_in(kv_heads_gcd, layer.attention->kv_heads);
    if (layer.recurrence) include_in(heads_gcd, layer.recurrence->heads);
    if (layer.experts) include_in(experts_gcd, layer.experts->count);
  }
  if (heads_gcd == 0) include_in(heads_gcd, hidden);
  if (kv_heads_gcd == 0) kv_heads_gcd = heads_gcd;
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
