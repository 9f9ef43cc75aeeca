#pragma once

#include <array>

#include "faultline/scenario/recovery.hpp"

namespace faultline {

/// What became of the checkpoint intervals that a scenario leaves to the engine.
struct IntervalChoice {
  std::array<bool, tier_count> optimal{};  // by index into JobModel::tiers
  bool departs_from_closed_form = false;   // for "optimal", the closed form's was not the best
};

}  // namespace faultline
