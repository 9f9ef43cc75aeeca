#pragma once

#include <string>

namespace faultline {

/// A resolved scenario that an earlier release stored, in words that this one accepts.
std::string migrated_scenario(std::string toml);

}  // namespace faultline
