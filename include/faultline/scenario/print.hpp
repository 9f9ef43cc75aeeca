#pragma once

#include <string>

#include "faultline/scenario/scenario.hpp"

namespace faultline {

/// TOML with every default filled in, from which parse_scenario gives the same scenario again.
std::string to_toml(const Scenario& scenario);

/// Every key with its type, default and meaning, as Markdown.
std::string key_reference();

}  // namespace faultline
