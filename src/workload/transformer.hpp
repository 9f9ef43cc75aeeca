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

  double hidden = 0;
  double sequence = 0;
  double vocabulary = 0;
  double embedding_size = 0;  // a table of words is vocabulary x embedding_size
  bool tied_embeddings = true;
  double outer_weights = 0;     // weights outside the layers that multiply each token
  double outer_parameters = 0;  // parameters beside the embedding that are only looked up

  std::vector<Layer> kinds;
  std::vector<std::size_t> order;  // the kind of each layer

  /// Multi-token prediction. Each module joins the last state with the next token's embedding in
  /// `mtp_projection`, runs the layers of `mtp_order`, and then the model's own output and loss.
  double mtp_modules = 0;
  Matrix mtp_projection;
  std::vector<std::size_t> mtp_order;

  // These are greatest common divisors over all layers, which a layout must divide.
  std::int64_t heads_gcd = 0;     // the width if no layer has heads
  std::int64_t kv_heads_gcd = 0;  // heads_gcd without attention
  std::int64_t experts_gcd = 0;   // 0 without experts

  /// These count as model cards and transformers do, without multi-token prediction.
  [[nodiscard]] double parameters() const;
  [[nodiscard]] double active_parameters() const;

  /// The parameters of all multi-token prediction modules. Training holds and saves these too.
  [[nodiscard]] double mtp_parameters() const;

  /// The FLOPs forward and backward, with multi-token prediction and no recomputation. Attention
  /// counts as if no mask were causal: the whole square, or the whole window for every query.
  [[nodiscard]] double flops_per_token() const;

 private:
  [[nodiscard]] double sum_over(const std::vector<std::size_t>& some, double Layer::*figure) const;
  [[nodiscard]] double parameters_outside_layers() const;
};

}  // namespace faultline::workload
