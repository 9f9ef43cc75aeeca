#pragma once

#include "faultline/workload/spec.hpp"
#include "scenario/key.hpp"

namespace faultline {

/// Returns the keys of [workload.model], without `config`.
Keys model_keys(TransformerSpec& model);

/// Returns the keys of [workload.model] that an entry of `kinds` may also set.
Keys layer_keys(LayerSpec& layer);

}  // namespace faultline
