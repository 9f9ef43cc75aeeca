#pragma once

#include <string_view>

#include "faultline/scenario/scenario.hpp"

// A change that is made today leaves the past alone. These functions state in [today] the job's
// speed, nodes, crews and bill until then.

namespace faultline::planning {

/// Whether the key says how far the job has come, so that another value gives another past.
bool moves_today(std::string_view key);

/// The settings, as KEY=VALUE, that keep the scenario's speed for the time before today.
std::vector<std::string> speed_of_past(const Scenario& scenario);

/// The same for its nodes, its crews and its bill.
std::vector<std::string> bill_of_past(const Scenario& scenario);

/// Gives a change the nodes, the crews and the bill of `original`. Both must have `[today]`.
void inherit_paid_past(Scenario& changed, const Scenario& original);

/// Takes out `[today.spent]` if it only repeats what follows from the scenario's own values.
void drop_repeated_bill(Scenario& scenario);

/// Whether the key is one of those that a study sets for the past.
bool keeps_past(std::string_view key);

}  // namespace faultline::planning
