#pragma once

#include "planning/design_runner.hpp"
#include "planning/goal.hpp"
#include "planning/grid.hpp"

namespace faultline::planning {

/// Candidates are sampled in rounds, each twice as long as the last and on fresh trajectories.
/// One drops out when it clearly fails a requirement, or is clearly worse than one that clearly
/// meets them all.
struct Race {
  /// With job.start, the confirmation has served_at for this chance.
  static constexpr double date_confidence = 0.95;

  /// Throws InputError if no candidate is valid.
  Race(DesignRunner& runner, const Base& base, const Grid& grid, const Goal& goal);

  std::vector<Reading> readings;            // of each candidate, from its last round
  std::vector<std::uint64_t> trajectories;  // of each, in all its rounds
  std::size_t winner = 0;
  std::size_t ties = 0;  // others that could not be told from it
  Reading confirmation;  // of the winner, on trajectories that had no part in choosing it
};

}  // namespace faultline::planning
