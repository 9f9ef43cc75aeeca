#pragma once

#include "faultline/measures/measure.hpp"
#include "faultline/parallel/experiment.hpp"

namespace faultline {

/// Joins the engine to the parallel layer. The arguments must outlive the experiment.
Experiment experiment_for(const Scenario& scenario, const Model& model, const Measures& measures);

}  // namespace faultline
