#pragma once

#include "planning/pass.hpp"

// `run.precision` for a design that has one. All its points go on together, so that they keep their
// common random numbers.

namespace faultline::planning {

/// The first count of each point's trajectories above `done` at which the precision is tested. It
/// depends on nothing else, so neither does the count at which a study stops.
std::uint64_t next_test(const Design& design, std::uint64_t done);

enum class Precision { reached, needs_more_trajectories, needs_more_draws };

/// Judges the passes that are finished.
Precision precision_of(const Design& design, const DesignState& state);

}  // namespace faultline::planning
