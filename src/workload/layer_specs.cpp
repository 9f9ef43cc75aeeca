#include "workload/layer_specs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "faultline/core/input_error.hpp"

namespace faultline::workload {
namespace {

constexpr char no_kind = ' ';
constexpr const char* add_or_name_config =
    "add it, or name a config.json that has it as workload.model.config";

/// Collects problems, each once, under the key of the kind or of the model that they concern.
class ModelChecks {
 public:
  void refuse(const std::string& name, std::string what, std::string remedy) {
    const std::string key = "workload.model." + name;
    if (std::none_of(problems_.begin(), problems_.end(),
                     [&](const Problem& known) { return known.key == key; })) {
      problems_.push_back({{}, key, std::move(what), std::move(remedy)});
    }
  }

  void need(bool given, const std::string& name, const char* remedy = add_or_name_config) {
    if (!given) refuse(name, "missing", remedy);
  }

  void at_most(std::optional<std::int64_t> size, const std::string& name,
               std::optional<std::int64_t> most, const char* things) {
    if (!size || !most || *size <= *most) return;
    refuse(name, fmt::format("{} is more than the {} {}", *size, *most, things), "lower it");
  }

  void finish() { throw_if_any(std::move(problems_)); }

 private:
  Problems problems_;
};

LayerSpec with_model_keys(LayerSpec kind, const LayerSpec& model) {
  const auto inherit = [&](auto... fields) {
    ((kind.*fields = kind.*fields ? kind.*fields : model.*fields), ...);
  };
  using Spec = LayerSpec;
  inherit(&Spec::attention, &Spec::heads, &Spec::kv_heads, &Spec::head_size, &Spec::value_size,
          &Spec::kv_rank, &Spec::query_rank, &Spec::rotary_size, &Spec::output_rank,
          &Spec::output_groups, &Spec::kv_matrices, &Spec::attention_input, &Spec::attention_gate,
          &Spec::window, &Spec::attention_chunk, &Spec::key_stride, &Spec::top_keys,
          &Spec::index_size, &Spec::recurrence, &Spec::state_heads, &Spec::state_head_size,
          &Spec::state_size, &Spec::state_groups, &Spec::state_rank, &Spec::convolution, &Spec::mlp,
          &Spec::ffn, &Spec::gated, &Spec::experts, &Spec::active_experts, &Spec::expert_ffn,
          &Spec::shared_ffn, &Spec::expert_hidden, &Spec::tied_weights, &Spec::extra_weights,
          &Spec::extra_parameters, &Spec::idle_parameters);
  return kind;
}

void check_whole(const TransformerSpec& model, ModelChecks& checks) {
  checks.need(model.layers.has_value(), "layers");
  checks.need(model.hidden.has_value(), "hidden");
  checks.need(model.sequence.has_value(), "sequence");
  checks.need(model.vocabulary.has_value(), "vocabulary");
  checks.at_most(model.dense_layers, "dense_layers", model.layers, "layers");
  if (model.kinds)
    checks.need(model.pattern || model.mtp_pattern, "pattern", "add it, as \"aaab\"");
}

/// `own` holds the keys that the layer's kind sets itself, and `prefix` is their path.
void check_layer(const LayerSpec& layer, const LayerSpec& own, const std::string& prefix,
                 std::optional<std::int64_t> hidden, ModelChecks& checks) {
  if (layer.attention == true) checks.need(layer.heads.has_value(), "heads");
  if (layer.attention == true && layer.heads) {
    if (!layer.head_size && hidden && *hidden % *layer.heads != 0) {
      checks.refuse((own.heads ? prefix : "") + "heads",
                    fmt::format("{} does not divide the hidden size, {}", *layer.heads, *hidden),
                    "correct one of them, or add head_size");
    }
    if (layer.kv_heads && *layer.heads % *layer.kv_heads != 0) {
      checks.refuse((own.kv_heads ? prefix : "") + "kv_heads",
                    fmt::format("{} does not divide the {} heads", *layer.kv_heads, *layer.heads),
                    "use a divisor");
    }
    if (layer.rotary_size > 0) {
      checks.need(layer.kv_rank > 0, "kv_rank", "add it, or remove rotary_size");
    }
  }
  if (layer.recurrence > RecurrenceKind::none) {
    checks.need(layer.state_heads.has_value(), "state_heads", "add it, as there is a recurrence");
  }
  if (layer.mlp >= MlpKind::experts) {
    checks.need(layer.experts.has_value(), "experts", "add it, or change mlp");
    checks.need(layer.active_experts.has_value(), "active_experts", "add it, as there are experts");
    checks.at_most(layer.active_experts, (own.active_experts ? prefix : "") + "active_experts",
                   layer.experts, "experts");
  }
}

}  // namespace

LayerSpecs layer_specs_of(const TransformerSpec& model) {
  ModelChecks checks;
  check_whole(model, checks);
  LayerSpecs specs;
  std::map<std::pair<char, bool>, std::size_t> known;
  const auto kind_of = [&](char letter, bool among_dense, const char* pattern_key) {
    const auto [entry, is_new] = known.try_emplace({letter, among_dense}, specs.kinds.size());
    if (!is_new) return entry->second;
    LayerSpec own;
    if (model.kinds && model.kinds->contains(letter)) {
      own = model.kinds->at(letter);
    } else if (letter != no_kind) {
      checks.refuse(pattern_key, fmt::format("has the letter {}, which is no kind", letter),
                    fmt::format("add kinds.{} = {{}}, with the keys that differ", letter));
    }
    LayerSpec layer = with_model_keys(own, model);
    layer.attention = layer.attention.value_or(layer.recurrence <= RecurrenceKind::none);
    layer.mlp = layer.mlp.value_or(layer.experts ? MlpKind::experts : MlpKind::dense);
    if (among_dense && layer.mlp >= MlpKind::experts) layer.mlp = MlpKind::dense;
    check_layer(layer, own, fmt::format("kinds.{}.", letter), model.hidden, checks);
    specs.kinds.push_back(layer);
    return entry->second;
  };

  const std::string pattern = model.pattern.value_or(std::string{no_kind});
  for (std::int64_t index = 0; index < model.layers.value_or(1); ++index) {
    const char letter = pattern.at(static_cast<std::size_t>(index) % pattern.size());
    specs.order.push_back(kind_of(letter, index < model.dense_layers, "pattern"));
  }
  if (model.mtp_layers > 0) {
    if (!model.mtp_pattern) specs.mtp_order = {specs.order.back()};
    for (const char letter : model.mtp_pattern.value_or("")) {
      specs.mtp_order.push_back(kind_of(letter, false, "mtp_pattern"));
    }
  }
  if (model.active_experts || model.expert_ffn || model.shared_ffn || model.dense_layers) {
    checks.need(std::any_of(specs.kinds.begin(), specs.kinds.end(),
                            [](const LayerSpec& kind) { return kind.experts.has_value(); }),
                "experts", "add it, or remove the other keys about experts");
  }
  checks.finish();
  return specs;
}

}  // namespace faultline::workload
