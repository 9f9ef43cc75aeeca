#include "scenario/model_keys.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "faultline/workload/hugging_face.hpp"
#include "scenario/value_types.hpp"

namespace faultline {
namespace {

constexpr std::int64_t most_layers = most_model_layers;
constexpr types::Whole model_size{1, 1'000'000};
constexpr types::Whole model_size_or_none{0, model_size.most};
constexpr types::Whole model_count{1, 100'000'000};
constexpr types::Whole model_count_or_none{0, model_count.most};
constexpr types::Whole parameter_count{0, 1'000'000'000'000'000};

bool is_kind_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
}

struct LayerPattern {
  static std::string read(const Node& node) {
    std::string letters = types::Text::read(node);
    std::erase(letters, ' ');
    if (letters.empty() || letters.size() > longest_layer_pattern ||
        !std::all_of(letters.begin(), letters.end(), is_kind_letter)) {
      throw BadValue(node.shown() + " is not allowed",
                     fmt::format(R"(write one letter for each layer, as "aaab", up to {})",
                                 longest_layer_pattern));
    }
    return letters;
  }
  static std::string write(const std::string& letters) { return toml_string(letters); }
  static std::string description() { return "letters"; }
};

struct LayerKinds {
  static std::map<char, LayerSpec> read(const Node& node) {
    const char* const example = "write it as { a = { window = 1024 }, b = {} }";
    if (!node.is_table()) throw BadValue(node.shown() + " is not a table", example);
    std::map<char, LayerSpec> kinds;
    Problems problems;
    for (const Node& kind : node.children) {
      const std::string path = dotted("", kind.name);
      if (kind.name.size() != 1 || !is_kind_letter(kind.name.front())) {
        problems.push_back({kind.origin, path, "is not one letter", example});
      } else if (!kind.is_table()) {
        problems.push_back({kind.origin, path, "is not a table", example});
      } else {
        read_keys(kind, layer_keys(kinds[kind.name.front()]), path, problems);
      }
    }
    throw_if_any(std::move(problems));
    return kinds;
  }
  static std::string write(const std::map<char, LayerSpec>& kinds) {
    std::string text;
    for (const auto& [letter, stored] : kinds) {
      LayerSpec kind = stored;  // a copy, because keys cannot bind to const fields
      const std::string keys = inline_table(layer_keys(kind));
      text += fmt::format("{}{} = {}", text.empty() ? "" : ", ", letter,
                          keys.find('=') == std::string::npos ? "{}" : keys);
    }
    return "{ " + text + " }";
  }
  static std::string description() { return "a table of tables"; }
};

Keys attention_keys(LayerSpec& layer) {
  const types::Whole size = model_size;
  const types::Whole size_or_none = model_size_or_none;
  return {
      key("attention", layer.attention, types::Flag{},
          "Whether a layer has attention. The default is true, unless it has a recurrence."),
      key("heads", layer.heads, size, "Query heads. Required in a layer with attention."),
      key("kv_heads", layer.kv_heads, size,
          "Key-value heads of grouped-query attention. The default is heads."),
      key("head_size", layer.head_size, size,
          "Width of a query or key head. The default is hidden / heads."),
      key("value_size", layer.value_size, size, "Width of a value head. The default is head_size."),
      key("kv_rank", layer.kv_rank, size_or_none,
          "For latent attention: width of the compressed keys and values."),
      key("query_rank", layer.query_rank, size_or_none, "Width of compressed queries."),
      key("rotary_size", layer.rotary_size, size_or_none,
          "For latent attention: width that is added to head_size in queries and keys."),
      key("output_rank", layer.output_rank, size_or_none,
          "Width to which each group of heads is compressed before the output matrix."),
      key("output_groups", layer.output_groups, size,
          "Number of groups of heads for output_rank. The default is 1."),
      key("kv_matrices", layer.kv_matrices, types::Whole{0, 2},
          "Matrices for keys and values. The default is 2. It is 1 if keys serve as values, and 0 "
          "if both come from another layer."),
      key("attention_input", layer.attention_input, size,
          "Width of the input to attention. The default is hidden."),
      key("attention_gate", layer.attention_gate, types::Flag{},
          "Whether an extra matrix gates the output of attention. The default is false."),
      key("window", layer.window, model_count_or_none,
          "Tokens in the window of sliding-window attention. The default, 0, is the whole "
          "sequence."),
      key("attention_chunk", layer.attention_chunk, model_count_or_none,
          "Attention stays within chunks of this many tokens."),
      key("key_stride", layer.key_stride, size_or_none,
          "Beyond any window, attention sees one key for this many tokens."),
      key("top_keys", layer.top_keys, model_count_or_none,
          "For sparse attention: beyond any window, a query sees only this many keys."),
      key("index_size", layer.index_size, size_or_none,
          "Heads times head size of the indexer that scores all keys to choose the top_keys."),
  };
}

Keys recurrence_keys(LayerSpec& layer) {
  const types::Whole size = model_size;
  return {
      key("recurrence", layer.recurrence,
          types::Word<RecurrenceKind>{
              {"none", "mamba", "mamba2", "linear", "delta", "channelwise"}},
          "A state-space or linear-attention block. The default is none."),
      key("state_heads", layer.state_heads, size,
          "Value heads of the recurrence. Required in a layer that has one."),
      key("state_head_size", layer.state_head_size, size,
          "Channels of each such head. The default is 1."),
      key("state_size", layer.state_size, size,
          "Size of each channel's state, or of a key. The default is 1."),
      key("state_groups", layer.state_groups, size,
          "Key heads, or Mamba's groups. The default is state_heads, and 1 for Mamba."),
      key("state_rank", layer.state_rank, model_size_or_none,
          "Rank of mamba's time step, or of delta's gates if they have a low rank."),
      key("convolution", layer.convolution, model_size_or_none,
          "Tokens that the recurrence's convolution spans. The default is 0."),
  };
}

Keys mlp_keys(LayerSpec& layer) {
  const types::Whole size = model_size;
  return {
      key("mlp", layer.mlp, types::Word<MlpKind>{{"none", "dense", "experts", "both"}},
          "The layer's kind of MLP. The default is experts if the model has any, except in the "
          "dense_layers."),
      key("ffn", layer.ffn, types::Whole{1, 10 * size.most},
          "Width of the dense MLP. The default is 4 times hidden."),
      key("gated", layer.gated, types::Flag{},
          "Whether an MLP has three matrices, as with SwiGLU. The default is false."),
      key("experts", layer.experts, size, "Routed experts in a layer."),
      key("active_experts", layer.active_experts, size, "Routed experts that a token visits."),
      key("expert_ffn", layer.expert_ffn, size, "Width of one expert. The default is ffn."),
      key("shared_ffn", layer.shared_ffn, model_size_or_none,
          "Width of all shared experts together."),
      key("expert_hidden", layer.expert_hidden, model_size_or_none,
          "Width to which tokens are compressed for the routed experts."),
  };
}

}  // namespace

Keys layer_keys(LayerSpec& layer) {
  const Keys others = {
      key("tied_weights", layer.tied_weights, types::Flag{},
          "A layer's attention and dense MLP use another layer's weights. The default is false."),
      key("extra_weights", layer.extra_weights, parameter_count,
          "Further weights of a layer, by which each token is multiplied."),
      key("extra_parameters", layer.extra_parameters, parameter_count,
          "Further parameters of a layer that cost no FLOPs, such as biases."),
      key("idle_parameters", layer.idle_parameters, parameter_count,
          "Further parameters of a layer that are not active for a token."),
  };
  return joined({attention_keys(layer), recurrence_keys(layer), mlp_keys(layer), others});
}

Keys model_keys(TransformerSpec& model) {
  const Keys whole = {
      key("layers", model.layers, types::Whole{1, most_layers}, "Number of layers. Required."),
      key("hidden", model.hidden, model_size, "Width of the model. Required."),
      key("sequence", model.sequence, model_count, "Tokens in one sequence. Required."),
      key("vocabulary", model.vocabulary, model_count, "Size of the vocabulary. Required."),
      key("tied_embeddings", model.tied_embeddings, types::Flag{},
          "The output shares the embedding's weights. The default is true."),
      key("embedding_size", model.embedding_size, model_size,
          "Width of the embedding. The default is hidden."),
      key("outer_weights", model.outer_weights, parameter_count,
          "Further weights outside the layers, by which each token is multiplied."),
      key("outer_parameters", model.outer_parameters, parameter_count,
          "Further parameters outside the layers that cost no FLOPs, such as learned positions."),
      key("dense_layers", model.dense_layers, model_size_or_none,
          "How many of the first layers have no experts."),
      key("mtp_layers", model.mtp_layers, types::Whole{0, 100},
          "Modules for multi-token prediction. The default is 0."),
      key("mtp_pattern", model.mtp_pattern, LayerPattern{},
          "The kinds of layer in each such module. The default is one layer, like the model's "
          "last."),
      key("pattern", model.pattern, LayerPattern{},
          "One letter of kinds for each layer. The pattern is repeated or cut to fit layers."),
      key("kinds", model.kinds, LayerKinds{},
          "For each letter of a pattern, a table of the keys below that differ in its layers."),
  };
  return joined({whole, layer_keys(model)});
}

}  // namespace faultline
