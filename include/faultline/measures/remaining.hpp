#pragma once

#include "faultline/measures/measure.hpp"
#include "faultline/measures/summary.hpp"

// The figures of a forecast from today that follow from others, and so have no tally.

namespace faultline {

/// These have descriptions, but no values to tally.
Measures measures_of_what_remains();

/// What `[job]` has used or owes today: as `[today.spent]` states it, or else at the scenario's own
/// prices and power. What the scenario does not count is left out.
SpentSpec spent_until_today(const Scenario& scenario);

/// Adds to the summary those of these figures that the scenario has.
void add_what_remains(const Scenario& scenario, const Model& model, Summary& summary);

}  // namespace faultline
