#pragma once

#include "faultline/engine/model.hpp"
#include "faultline/measures/summary.hpp"

namespace faultline {

/// The intervals in force, the fastest tier first.
std::vector<CheckpointSummary> checkpoints_of(const Model& model);

/// Gives "30 s to memory, 2 h to the file system (optimal)". A lone tier is not named.
std::string intervals_text(const std::vector<CheckpointSummary>& checkpoints);

}  // namespace faultline
