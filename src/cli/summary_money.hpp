#pragma once

#include <string>

#include "faultline/measures/summary.hpp"
#include "faultline/scenario/scenario.hpp"

namespace faultline::cli {

/// The part of the printed summary on costs and credits. It is empty without prices.
std::string money_section(const Scenario& scenario, const Summary& summary);

}  // namespace faultline::cli
