#pragma once

#include <string_view>

#include "faultline/scenario/scenario.hpp"

// A forecast learns from the job's past. docs/model/today.md has the method.

namespace faultline {

/// Updates the scenario's values and prior from what `[today]` says of the past, and adds
/// `today.learned`. A scenario that has that table, `run.point` or no past is returned unchanged.
/// Throws InputError.
Scenario learn_from_today(Scenario scenario);

/// Whether `key` is one of the keys of `[today]` that a forecast learns from.
bool tells_of_past(std::string_view key);

}  // namespace faultline
