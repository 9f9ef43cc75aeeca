#pragma once

#include "faultline/store/workspace.hpp"

// The bytes of a snapshot. Rows in a result are always those of the output, and other rows lie in
// the snapshot's own folder, so the two can be moved together.

namespace faultline {

std::string snapshot_bytes(const Snapshot& snapshot);

/// Throws as Workspace::load does.
Snapshot read_snapshot(const std::filesystem::path& file, const std::filesystem::path& output);

}  // namespace faultline
