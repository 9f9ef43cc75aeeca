#pragma once

#include "faultline/engine/model.hpp"

namespace faultline {

/// The tilt cannot reach into a steady start. So this puts a warm-up in its place, if one of
/// bearable length ends in the same state.
void warm_up_to_steady_state(Model& model);

}  // namespace faultline
