#pragma once

#include "engine/cluster/shortages.hpp"

namespace faultline {

/// Where a unit can be while it is out. The numbers below stage_count are the stages of repair.
struct Station {
  static constexpr auto burn_in = static_cast<std::uint8_t>(Stage::burn_in);
  static constexpr std::uint8_t plain = stage_count;
  static constexpr std::uint8_t delivery = stage_count + 1;  // of a new node
  static constexpr std::uint8_t none = stage_count + 2;  // it waits for parts, or for repair.hours
  static constexpr std::size_t count = none + 1;
};

/// One unit at one station.
struct RepairTask {
  double time;  // at which it ends
  Fault fault;
  std::uint8_t station;
  RepairEnd::State state;  // once it has ended
  bool by_lender = false;  // the lender's own crews do the task
  Shortages::Number shortage = Shortages::none;
};

}  // namespace faultline
