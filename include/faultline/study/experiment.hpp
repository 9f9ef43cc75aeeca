#pragma once

#include "faultline/measures/measure.hpp"
#include "faultline/parallel/experiment.hpp"

namespace faultline {

/// Joins the engine to the parallel layer. `model` and `measures` must outlive the experiment.
Experiment experiment_for(const Model& model, const Measures& measures, const RunSpec& run);

}  // namespace faultline
