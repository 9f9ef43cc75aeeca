#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "faultline/scenario/load.hpp"
#include "scenario/node.hpp"

// From TOML text to Nodes and back. The functions that parse throw InputError.

namespace faultline {

Node parse_toml(std::string_view text, const std::string& source);

struct Assignment {
  std::vector<std::string> path;
  Node value;
};

Assignment parse_assignment(const Override& option);

/// A dotted key, as the names of its parts.
std::vector<std::string> parse_key(const std::string& key, const Origin& origin);

/// The same key, quoted only where it must be.
std::string canonical_key(const std::string& key, const Origin& origin);

/// A value as --set takes it.
Node parse_value(const std::string& text, const Origin& origin = {});

/// On one line.
std::string toml_of(const Node& value);

/// Nothing unless it is a finite number or a duration.
std::optional<Amount> amount_of(const Node& value);

/// To twelve digits, which drops the noise of arithmetic.
std::string toml_of(Amount amount);

}  // namespace faultline
