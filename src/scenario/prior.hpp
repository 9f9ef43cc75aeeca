#pragma once

#include <string>

#include "faultline/scenario/scenario.hpp"
#include "scenario/node.hpp"

// Reads, writes and checks the entries of [prior].

namespace faultline {

/// Reads the prior of one key. Throws BadValue.
PriorSpec read_prior(const std::string& key, const Node& table);

/// Writes the prior as an inline table that reads back exactly.
std::string toml_of(const PriorSpec& prior);

/// Checks that each prior suits its key. The rest of the scenario must be valid.
void check_priors(const Scenario& scenario, Problems& problems);

}  // namespace faultline
