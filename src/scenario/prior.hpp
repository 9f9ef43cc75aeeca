#pragma once

#include <string>

#include "faultline/scenario/scenario.hpp"
#include "scenario/node.hpp"

// One line of [prior]: from TOML, back to it, and whether it fits its key.

namespace faultline {

/// Throws BadValue.
PriorSpec read_prior(const std::string& key, const Node& table);

/// As an inline table that is read back exactly.
std::string toml_of(const PriorSpec& prior);

/// The scenario is otherwise valid.
void check_priors(const Scenario& scenario, Problems& problems);

}  // namespace faultline
