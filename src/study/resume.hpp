#pragma once

#include "faultline/store/workspace.hpp"
#include "faultline/study/run.hpp"
#include "faultline/study/study.hpp"

namespace faultline {

/// The furthest of the snapshot, the result and nothing at all that the request may go on from.
/// Throws InputError if starting would lose either of the first two.
Snapshot starting_point(const Workspace& workspace, const Study& study, Range wanted,
                        const RunRequest& request, const RunEvents& events);

}  // namespace faultline
