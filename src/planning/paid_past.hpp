#pragma once

#include "faultline/scenario/scenario.hpp"
#include "scenario/layers.hpp"

// A change that is made today leaves the bill of the past alone. These functions state in [today]
// the nodes, crews, prices and power that held until then.

namespace faultline::planning {

/// States the scenario's own values, wherever `[today]` gives no others.
Scenario with_paid_past(Scenario scenario);

/// Writes the same into the scenario's document, so that they hold whatever key is varied.
void state_paid_past(Node& document, const Scenario& scenario);

/// Gives a change the past of `original`. Both must have `[today]`.
void inherit_paid_past(Scenario& changed, const Scenario& original);

/// Takes out `[today.cost]` and `[today.power]` where they only repeat the scenario's own values.
void drop_repeated_past(Scenario& scenario);

}  // namespace faultline::planning
