#pragma once

#include <cstdint>
#include <string>

namespace faultline::test {

/// The TOML of a small, busy scenario that has random failure modes and no optional mechanism.
std::string random_scenario(std::uint64_t seed);

/// The same kind of scenario, with a random choice of the optional mechanisms.
std::string random_managed_scenario(std::uint64_t seed);

/// The same with a scheduler and many jobs. It has `run.horizon` unless its jobs come to an end.
std::string random_shared_scenario(std::uint64_t seed);

/// The same with one or two services among the jobs. It has `run.horizon`.
std::string random_service_scenario(std::uint64_t seed);

inline std::string any_random_scenario(std::uint64_t seed) {
  return seed % 2 == 0 ? random_scenario(seed / 2) : random_managed_scenario(seed / 2);
}

}  // namespace faultline::test
