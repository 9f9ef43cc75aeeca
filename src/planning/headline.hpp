#pragma once

#include "faultline/planning/question.hpp"
#include "planning/reading.hpp"

// The measures that a study's tables show.

namespace faultline::planning {

/// The measures that a table has room for.
std::vector<std::string> headline_measures(const Base& base);

/// A wide table has room for all jobs together, but not for each group.
std::vector<std::string> without_single_groups(std::vector<std::string> measures);

/// Those of `measures` that some reading has a value for.
std::vector<std::string> defined_in(const std::vector<Reading>& readings,
                                    std::vector<std::string> measures);

}  // namespace faultline::planning
