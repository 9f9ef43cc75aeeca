#pragma once

#include <cstdint>
#include <string>

namespace faultline::test {

/// The TOML of a small, busy scenario that uses a random mix of all features.
std::string random_scenario(std::uint64_t seed);

}  // namespace faultline::test
