#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "faultline/workload/spec.hpp"
#include "workload/blocks.hpp"

namespace faultline::workload {

/// A model with its defaults filled in. Sizes are doubles, as their products would overflow.
struct Transformer {
  /// Throws InputError.
  explicit Transformer(const TransformerSpec& spec);

  double layers = 0;
  double hidden = 0;
  double sequence = 0;
  double vocabulary = 0;
  double embedding_size = 0;  // a table of words is vocabulary x embedding_size
  bool tied_embeddings = true;
  double outer_weights = 0;     // multiply each token, outside the layers
  double outer_parameters = 0;  // are only looked up, beside the embedding

  std::vector<Layer> kinds;
  std::vector<std::size_t> order;  // the kind of each layer

  /// Multi-token prediction. Each module joins the last state with the next token's embedding in
  /// `mtp_projection`, runs the layers of `mtp_order`, and then the model's own output and loss.
  double mtp_modules = 0;
  Matrix mtp_projection;
  std::vector<std::size_t> mtp_order;

  // The greatest common divisors over all layers, which a layout must suit.
  std::int64_t whole_heads = 0;     // of attention and recurrences; the width if there are neither
  std::int64_t whole_kv_heads = 0;  // whole_heads without attention
  std::int64_t whole_experts = 0;   // 0 without experts

  /// As model cards and transformers count them: without multi-token prediction.
  [[nodiscard]] double parameters() const;
  [[nodiscard]] double active_parameters() const;

  /// Of all modules. Training holds and saves these too.
  [[nodiscard]] double mtp_parameters() const;

  /// Forward and backward, with multi-token prediction and no recomputation. Attention counts as
  /// if no mask were causal: the whole square, or the whole window for every query.
  [[nodiscard]] double flops_per_token() const;

 private:
  [[nodiscard]] double sum_over(const std::vector<std::size_t>& some, double Layer::*figure) const;
  [[nodiscard]] double parameters_outside_layers() const;
};

}  // namespace faultline::workload
