#pragma once

#include "faultline/store/rows.hpp"
#include "faultline/store/saved_run.hpp"
#include "faultline/store/workspace.hpp"

namespace faultline {

/// What a run saves to go on from. Rows in a result are always those of the output, and other rows
/// lie in the snapshot's own folder, so the two can be moved together.
struct Snapshot {
  SavedRun run;
  std::vector<RowPiece> rows{};
  double wall_seconds = 0;
  FileStamp replaces{};    // the output that the run was allowed to replace
  bool is_output = false;  // it was read from the output; this is not stored
};

/// The rows that the snapshot names must be on disk before these bytes are.
std::string snapshot_bytes(const Snapshot& snapshot);

/// Throws InputError if it is of a newer format, and std::runtime_error if it is damaged.
Snapshot read_snapshot(const Workspace& workspace);

}  // namespace faultline
