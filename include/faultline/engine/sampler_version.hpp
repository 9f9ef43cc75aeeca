#pragma once

#include <string_view>
#include <vector>

#include "faultline/engine/model.hpp"

// A change to the sampler gives some scenarios other numbers, and leaves the rest alone. So each
// scenario has a version of its own. A result may mix the trajectories of two versions only if no
// correction lies between them.
namespace faultline {

inline constexpr int latest_sampler_version = 4;

struct SamplerChange {
  struct Kind {
    bool corrects;            // or else earlier versions estimate the same things
    bool moves_trajectories;  // or else only what is measured of them
  };

  int version;
  std::string_view before;  // what earlier versions did
  Kind kind;
};

/// The changes that came after `version` and that concern the scenario, the oldest first.
std::vector<SamplerChange> sampler_changes_since(int version, const Scenario& scenario,
                                                 const Model& model);

/// The version of the latest change that concerns the scenario.
int sampler_version(const Scenario& scenario, const Model& model);

/// The oldest version whose trajectories this release can replay.
int oldest_replayable_sampler(const Scenario& scenario, const Model& model);

/// Names the last release without the changes of `version`, which is from 2 to the latest.
std::string_view release_before_sampler(int version);

}  // namespace faultline
