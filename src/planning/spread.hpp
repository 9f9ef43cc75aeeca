#pragma once

#include "planning/reading.hpp"

namespace faultline::planning {

/// The values that one uncertain input takes in the first draws of the prior.
struct DrawnInput {
  std::string key;
  Quantity quantity;
  std::vector<double> values{};
};

std::vector<DrawnInput> drawn_inputs(const Scenario& scenario, const Model& model,
                                     std::uint64_t draws);

/// The law of total variance for one measure, over draws of the uncertain inputs.
struct SpreadParts {
  Estimate mean;              // its error is mostly that of having few draws
  double sd = undefined;      // of one trajectory
  double chance = undefined;  // the sd that would be left if the inputs were known
  Estimate ignorance{};       // the share of the variance that knowing them would remove
};

/// Each draw has one batch. Intervals are from the jackknife over draws.
SpreadParts spread_parts(const std::vector<Reading>& draws, const std::string& measure);

}  // namespace faultline::planning
