#pragma once

#include "faultline/engine/look.hpp"
#include "faultline/engine/model.hpp"

namespace faultline {

/// A contract holds all of a trajectory's failures in memory.
inline constexpr std::size_t most_failures_under_contract = 2'000'000;

/// Finds how a contract fares in the billing windows of each trajectory.
Look look_at_contract(const Scenario& scenario, const Model& model);

}  // namespace faultline
