#pragma once

#include <cstdint>
#include <string>

#include <nlohmann/json_fwd.hpp>

#include "faultline/runner/simulation.hpp"

namespace faultline::cli {

/// What `faultline run` would need on cores like this machine's.
struct Resources {
  std::uint64_t timed = 0;  // trajectories of the pilot; with none, core_hours is a lower bound
  double core_hours = 0;
  double rank_bytes = 0;    // memory of a rank with one thread
  double thread_bytes = 0;  // memory of each further thread
  double result_bytes = 0;
  double peak_disk_bytes = 0;
  std::string error{};  // why the run would fail, if the pilot did
};

/// Samples on one thread for about `pilot`, and extrapolates. A first trajectory that takes much
/// longer than that is abandoned.
Resources estimate_resources(const Simulation& simulation, Duration pilot);

/// Comment lines for the end of a scenario.
std::string resources_text(const Resources& resources, const Simulation& simulation);

nlohmann::ordered_json resources_json(const Resources& resources);

}  // namespace faultline::cli
