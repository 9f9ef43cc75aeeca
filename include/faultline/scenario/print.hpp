#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "faultline/scenario/scenario.hpp"

namespace faultline {

/// Writes TOML with every default filled in, from which parse_scenario gives the same scenario.
std::string to_toml(const Scenario& scenario);

/// Returns to_toml(), followed by the packed jobs of the scenario's traces, if it has any. It is
/// then not text for people, but parse_scenario needs no trace file to read it.
std::string to_stored_text(const Scenario& scenario);

/// Appends the scenario's traces to other TOML that names them by the same absolute paths.
std::string with_traces(std::string toml, const Scenario& scenario);

/// These return the two parts of a stored text. The second is empty if there are no traces.
std::string_view without_traces(std::string_view stored);
std::string_view attached_traces(std::string_view stored);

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
