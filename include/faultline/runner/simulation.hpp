#pragma once

#include <optional>
#include <string>
#include <vector>

#include "faultline/measures/precision.hpp"
#include "faultline/measures/summary.hpp"
#include "faultline/store/saved_run.hpp"

namespace faultline {

/// A scenario that is ready to be sampled: its model, its measures and its precision goal.
struct Simulation {
  /// Throws InputError.
  explicit Simulation(Scenario from);

  /// A run that begins at trajectory `first` and has sampled nothing yet.
  [[nodiscard]] SavedRun new_run(std::uint64_t first) const;

  /// The names of the columns of /samples; none if samples are off.
  [[nodiscard]] std::vector<std::string> sample_names() const;

  /// True if `run` has all of `wanted`, or has reached the precision.
  [[nodiscard]] bool is_complete(const SavedRun& run, Range wanted) const;

  /// The summary's warnings begin with those of warnings_before().
  [[nodiscard]] Summary summary_of(const SavedRun& run, Range wanted) const;

  /// All trajectories. With a precision, the run may stop short of their end.
  [[nodiscard]] Range all() const {
    return {0, static_cast<std::uint64_t>(scenario.run.trajectories)};
  }

  Scenario scenario;
  Model model;
  Measures measures;
  std::optional<PrecisionGoal> precision;
};

/// Parses a stored scenario as its sampler understood it. Before sampler 3, a modelled step time
/// had no prior of its own.
Scenario scenario_as_sampled(const std::string& toml, int sampler);

/// Why stored trajectories are not those that are wanted.
struct Mismatch {
  std::string what;      // such as "job.work is 3 d there and 4 d here"
  std::string remedy{};  // empty if no change to the command would help
};

/// What shards must have in common beyond their trajectories.
struct ShardRules {
  bool same_count = false;               // run.trajectories may not differ
  std::optional<int> earlier_sampler{};  // the outdated sampler that all of them have
};

/// Empty if `run` has the trajectories of `simulation`. Keys that leave trajectories alone, such
/// as the title, may differ.
std::optional<Mismatch> mismatch(const SavedRun& run, const Simulation& simulation,
                                 const ShardRules& rules = {});

/// What a sampler of that version got wrong for this scenario; empty if nothing.
std::string sampler_errors(int version, const Simulation& simulation);

/// Empty if this release gives the scenario the same trajectories as a sampler of that version.
std::optional<Mismatch> obstacle_to_replay(int version, const Simulation& simulation);

}  // namespace faultline
