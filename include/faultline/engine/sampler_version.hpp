#pragma once

#include <string_view>
#include <vector>

#include "faultline/engine/model.hpp"

// A change to the sampler gives some scenarios other numbers, and leaves the rest alone. So each
// scenario has a version of its own, and trajectories of two versions are never mixed in a result.
namespace faultline {

inline constexpr int latest_sampler_version = 3;

struct SamplerChange {
  int version;
  std::string_view before;  // what earlier versions did
  bool moves_trajectories;  // or else only what is measured of them
};

/// The changes that came after `version` and that concern the scenario.
std::vector<SamplerChange> sampler_changes_since(int version, const Scenario& scenario,
                                                 const Model& model);

/// The version of the latest change that concerns the scenario.
int sampler_version(const Scenario& scenario, const Model& model);

}  // namespace faultline
