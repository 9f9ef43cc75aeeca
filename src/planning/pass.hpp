#pragma once

#include <map>

#include "planning/point_tally.hpp"

namespace faultline::planning {

/// A point of which a pass has only some tasks.
///
/// Batch sums are floating, so they must be added in the order of the tasks. A shard that begins in
/// the middle of a point therefore leaves that point's sums for the merge to add.
struct OpenPoint {
  std::string tally;                        // a PointTally
  std::vector<std::vector<Batch>> batches;  // of each measure
  std::vector<std::string> sums_to_add;     // of each task

  /// `sums` holds a Batch for each measure, or none if the task has failed.
  void add_sums(std::uint64_t batch, std::string_view sums);
};

/// What has been sampled in one pass over a design. A study is one pass, and an extension or a
/// failed test of the precision adds another.
struct Pass {
  Range trajectories;  // it takes each point from the first of these counts to the second
  Range tasks;         // those that are done
  std::map<std::uint64_t, FinishedPoint> finished{};
  std::map<std::uint64_t, OpenPoint> open{};
  std::string pool{};  // of draws: the PointTally of all valid points that are finished

  /// Moves an open point to the finished ones, and gives its figures their batches.
  void close(std::uint64_t point, FinishedPoint result);

  /// Joins the shard that begins where this one ends.
  void append(const Tasks& layout, Pass next);

  void write(ByteWriter& out) const;
  static Pass read(ByteReader& in);
};

/// All that has been sampled of a design.
struct DesignState {
  std::uint64_t trajectories = 0;       // of each point, in the passes that are finished
  std::vector<FinishedPoint> points{};  // as of those passes; for draws, the pool comes last
  Pass pass{};                          // the one that is under way
};

}  // namespace faultline::planning
