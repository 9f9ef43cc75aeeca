#pragma once

#include "planning/race.hpp"

namespace faultline::planning {

struct TradeOff {
  std::string caption;
  std::vector<std::size_t> candidates;  // the winner is among them
};

/// Finds the Pareto front of the objective and the first requirement. Where the two hardly
/// conflict, it takes the best candidate at each value of the first axis.
TradeOff trade_off_in(const Race& race, const Grid& grid, const Goal& goal);

}  // namespace faultline::planning
