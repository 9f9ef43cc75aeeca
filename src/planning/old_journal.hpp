#pragma once

#include <deque>

#include "planning/pass.hpp"

// Migrates a journal of format 1, which releases up to 0.3 wrote. It does not say where one design
// ends and the next begins, so each is taken from it when the question asks for that design.

namespace faultline::planning {

struct OldJournal {
  struct Part {
    Reading reading;  // with batches, but no estimates
    Tally tally;
  };

  std::uint64_t tasks = 0;  // of all designs that are left
  std::deque<Reading> readings{};
  Part point{};  // the one that was under way
  Part pool{};

  static OldJournal read(ByteReader& in);

  /// Removes the next design, whose tasks are `layout`. Its points have no tallies to extend.
  DesignState take(const Tasks& layout);
};

/// Format 1 ended its question with a line for each base, with the number of trajectories. This
/// removes those lines and returns the number.
std::uint64_t take_trajectories(std::string& question, std::size_t bases);

}  // namespace faultline::planning
