#pragma once

#include "faultline/engine/model.hpp"

// Jobs that can never make progress. Sampling one to its horizon would take hours and show
// nothing new. docs/model/core.md states the rules.

namespace faultline {

Obstacle obstacle_to_progress(const Model& model);

/// Model::stretch, for a model whose obstacle is known.
double stretch_for(const Model& model);

/// A low estimate of the nodes that are in repair, or wait for a crew, halfway through the job.
double nodes_in_repair(const Model& model);

}  // namespace faultline
