#pragma once

#include <optional>
#include <string>
#include <vector>

#include "faultline/measures/precision.hpp"
#include "faultline/measures/summary.hpp"
#include "faultline/store/saved_run.hpp"

namespace faultline {

/// A scenario with all that follows from it.
struct Study {
  /// Throws InputError.
  explicit Study(Scenario from);

  /// Of no trajectories yet.
  [[nodiscard]] SavedRun new_run(std::uint64_t first) const;

  /// The names of the columns of /samples; none if samples are off.
  [[nodiscard]] std::vector<std::string> sample_names() const;

  /// Nothing is left to sample of `wanted`.
  [[nodiscard]] bool is_complete(const SavedRun& run, Range wanted) const;

  /// Its warnings begin with warnings_before().
  [[nodiscard]] Summary summary_of(const SavedRun& run, Range wanted) const;

  /// All trajectories, or the most if there is a precision.
  [[nodiscard]] Range all() const {
    return {0, static_cast<std::uint64_t>(scenario.run.trajectories)};
  }

  Scenario scenario;
  Model model;
  Measures measures;
  std::optional<PrecisionGoal> precision;
};

/// The scenario of a stored run. Before sampler 3, a modelled step time had no prior of its own.
Scenario scenario_as_sampled(const SavedRun& run);

/// Why the trajectories of `run` are not those of `study`, as "job.work is 3 d there and 4 d here".
/// Empty if they are. Keys that leave trajectories alone, such as the title, may differ.
std::string mismatch(const SavedRun& run, const Study& study);

/// The part of that which is about the keys.
std::string other_keys(const SavedRun& run, const Study& study);

/// The start of a list of remedies. Empty if the keys are the same.
std::string remedy_for_keys(const SavedRun& run, const Study& study);

/// The part that is about a sampler of that version. With `trajectories_only`, changes to what is
/// measured of them do not count.
std::string other_sampler(int version, const Study& study, bool trajectories_only = false);

}  // namespace faultline
