#pragma once

#include "faultline/scenario/scenario.hpp"

namespace faultline {

/// Gives each `workload.step_factor` the step model's measured error as its prior, if the forecast
/// depends on a modelled step time and the user gave no such prior. The scenario must be valid.
void add_step_prior(Scenario& scenario);

}  // namespace faultline
