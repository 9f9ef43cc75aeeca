#pragma once

#include <string_view>

#include "faultline/scenario/scenario.hpp"

// A forecast learns from the job's past. docs/model/today.md has the method.

namespace faultline {

/// The scenario with its values and its prior updated by what `[today]` says of the past, and with
/// `today.learned`. One that has that table, or `run.point`, or no past, comes back as it is.
/// Throws InputError.
Scenario learn_from_today(Scenario scenario);

/// The key is one of those that are learned from.
bool tells_of_past(std::string_view key);

}  // namespace faultline
