#pragma once

#include "faultline/engine/model.hpp"
#include "faultline/engine/second_pass.hpp"

namespace faultline {

/// A contract holds all of a trajectory's failures in memory.
inline constexpr std::size_t most_failures_under_contract = 2'000'000;

/// Finds how a contract fares in the billing windows of each trajectory.
SecondPass contract_pass(const Scenario& scenario, const Model& model);

}  // namespace faultline
