#pragma once

#include "faultline/workload/spec.hpp"
#include "scenario/key.hpp"

namespace faultline {

/// The keys of [workload.model], without `config`.
Keys model_keys(TransformerSpec& model);

/// Those of them that a kind of layer may set too.
Keys layer_keys(LayerSpec& layer);

}  // namespace faultline
