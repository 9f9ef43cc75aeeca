#pragma once

#include <string>
#include <vector>

#include "faultline/scenario/scenario.hpp"

namespace faultline {

/// Writes TOML with every default filled in, from which parse_scenario gives the same scenario.
std::string to_toml(const Scenario& scenario);

struct Difference {
  std::string key;
  std::string before;  // as TOML, or "not set"
  std::string after;
};

/// Returns the keys in which two resolved scenarios differ.
std::vector<Difference> differences(const Scenario& before, const Scenario& after);

/// Lists every key with its type, default and meaning, as Markdown.
std::string key_reference();

}  // namespace faultline
