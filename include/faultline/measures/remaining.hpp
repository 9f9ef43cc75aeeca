#pragma once

#include "faultline/measures/measure.hpp"
#include "faultline/measures/summary.hpp"

// The figures of a forecast from today that follow from others, and so have no tally.

namespace faultline {

/// These have descriptions, but no values to tally.
Measures measures_of_what_remains();

/// Adds to the summary those of them that the scenario has.
void add_what_remains(const Scenario& scenario, const Model& model, const Measures& measures,
                      Summary& summary);

}  // namespace faultline
