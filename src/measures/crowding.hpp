#pragma once

#include "faultline/engine/shared_model.hpp"

namespace faultline {

/// Whether the services always hold so many nodes that `[job]` can never start.
bool main_job_is_crowded_out(const Model& model);

}  // namespace faultline
