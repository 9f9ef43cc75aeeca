#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "faultline/scenario/load.hpp"
#include "scenario/node.hpp"

// Converts TOML text to Nodes and back. The functions that parse throw InputError.

namespace faultline {

Node parse_toml(std::string_view text, const std::string& source);

struct Assignment {
  std::vector<std::string> path;
  Node value;
};

Assignment parse_assignment(const Override& option);

/// Splits a dotted key into the names of its parts.
std::vector<std::string> parse_key(const std::string& key, const Origin& origin);

/// Returns the same key, quoted only where it must be.
std::string canonical_key(const std::string& key, const Origin& origin);

/// Parses a value as --set does, so words and durations need no quotes.
Node parse_value(const std::string& text, const Origin& origin = {});

/// Writes the value as TOML on one line.
std::string toml_of(const Node& value);

/// Returns nothing unless the value is a finite number or a duration.
std::optional<Amount> amount_of(const Node& value);

/// Writes twelve significant digits, which hides the rounding errors of arithmetic.
std::string toml_of(Amount amount);

}  // namespace faultline
