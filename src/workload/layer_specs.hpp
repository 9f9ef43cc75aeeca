#pragma once

#include <cstddef>
#include <vector>

#include "faultline/workload/spec.hpp"

namespace faultline::workload {

/// The layers that a model's keys describe.
struct LayerSpecs {
  std::vector<LayerSpec> kinds;    // each with the model's keys, and with `attention` and `mlp` set
  std::vector<std::size_t> order;  // the kind of each layer
  std::vector<std::size_t> mtp_order;  // the same for one module of multi-token prediction
};

/// Throws InputError if a key is missing or does not suit the others.
LayerSpecs layer_specs_of(const TransformerSpec& model);

}  // namespace faultline::workload
