#pragma once

#include <optional>
#include <vector>

#include "faultline/workload/spec.hpp"

// The blocks of a layer, with their defaults filled in. Sizes are doubles, as their products would
// overflow. "Products" are the multiply-adds of one token's forward pass.

namespace faultline::workload {

/// Which side of a matrix tensor parallelism divides.
enum class Split { none, inputs, outputs };

struct Matrix {
  double inputs = 0;
  double outputs = 0;
  Split split = Split::none;
};

double parameters_in(const std::vector<Matrix>& matrices);

struct Attention {
  double heads = 0;
  double kv_heads = 0;
  double key_size = 0;  // per head, with the rotary part
  double value_size = 0;
  double latent = 0;  // width of what latent attention compresses a token to; 0 without it

  /// With latent attention: the compression first, then the expansions. The output comes last.
  std::vector<Matrix> matrices;

  double keys = 0;            // the keys that the last query of a sequence sees
  double causal_keys = 0;     // the keys that a query sees on average
  double index_products = 0;  // those of sparse attention's indexer, for the last query
};

/// A state-space or linear-attention block. Its work grows only linearly with the sequence.
struct Recurrence {
  RecurrenceKind kind = RecurrenceKind::none;
  double heads = 0;
  double width = 0;              // channels of all heads
  std::vector<Matrix> matrices;  // the input first, and the output last
  double convolved = 0;          // channels that go through the convolution
  double small_parameters = 0;   // those of the convolution, the decay and the norm
  double products = 0;           // those of the convolution and the scan, in its recurrent form
};

/// An MLP that is not there has no width and no matrices.
struct Mlp {
  double width = 0;
  bool gated = false;
  std::vector<Matrix> matrices;
};

struct Experts {
  double count = 0;
  double active = 0;
  double hidden = 0;  // width of a token as it is sent to an expert
  Mlp each;
  Mlp shared;
  Matrix router;
  std::vector<Matrix> compression;  // projections to `hidden` and back, if it is not the model's
};

struct Layer {
  std::optional<Attention> attention;
  std::optional<Recurrence> recurrence;
  Mlp dense;
  std::optional<Experts> experts;
  std::vector<Matrix> extra;  // one matrix that stands for all further weights, if there are any

  /// The count of blocks. Each has a norm, a residual sum and an exchange among tensor ranks.
  double blocks = 0;

  double common_parameters = 0;  // stored by every expert rank
  double expert_parameters = 0;  // divided among the expert ranks
  double active_parameters = 0;
  double products = 0;  // with Attention::keys for every query

  /// The MLP width that a token meets.
  [[nodiscard]] double active_ffn() const;
};

/// `spec` has passed the checks of Transformer, and has `attention` and `mlp`.
Layer layer_of(const LayerSpec& spec, double hidden, double sequence);

}  // namespace faultline::workload
