#pragma once

#include "faultline/planning/question.hpp"
#include "planning/reading.hpp"

// From figures to the arrays of a study's file.

namespace faultline::planning {

/// Adds `like.name`, and the same with _stderr, _low and _high.
void add_estimates(std::vector<Array>& arrays, const Array& like,
                   const std::vector<Estimate>& estimates);

/// Adds every measure and quantile of the readings, and the reason of each that has none.
void add_readings(std::vector<Array>& arrays, const std::vector<std::string>& axes,
                  const std::vector<Reading>& readings);

}  // namespace faultline::planning
