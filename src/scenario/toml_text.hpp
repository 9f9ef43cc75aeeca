#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "faultline/scenario/load.hpp"
#include "scenario/node.hpp"

// From TOML text to Nodes. Both functions throw InputError.

namespace faultline {

Node parse_toml(std::string_view text, const std::string& source);

struct Assignment {
  std::vector<std::string> path;
  Node value;
};

Assignment parse_assignment(const Override& option);

}  // namespace faultline
