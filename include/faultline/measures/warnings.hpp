#pragma once

#include <string>
#include <vector>

#include "faultline/measures/measure.hpp"
#include "faultline/measures/summary.hpp"

namespace faultline {

/// Warnings about a scenario that is valid, but may mislead.
std::vector<std::string> warnings_before(const Scenario& scenario, const Model& model);

/// The part of warnings_before() about keys that do nothing, or not what was probably meant.
std::vector<std::string> mechanism_warnings(const Scenario& scenario, const Model& model);

/// Warnings about what was sampled.
std::vector<std::string> warnings_after(const Model& model, const Measures& measures,
                                        const Tally& tally, const Summary& summary);

/// The part of warnings_after() about `run.rare`.
std::vector<std::string> rare_warnings(const Model& model, const Summary& summary);

}  // namespace faultline
