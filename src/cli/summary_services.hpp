#pragma once

#include <string>

#include "faultline/measures/summary.hpp"

namespace faultline::cli {

// These are empty if the scenario has no service.

/// The share of each service's requests that meet its objective.
std::string services_answer(const Summary& summary);

/// The services' other measures, and their error budgets.
std::string services_sections(const Summary& summary);

}  // namespace faultline::cli
