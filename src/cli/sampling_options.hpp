#pragma once

#include "cli/command.hpp"
#include "cli/progress_display.hpp"
#include "faultline/runner/request.hpp"

// What the commands that sample have in common.

namespace faultline::cli {

Option threads_option();
Option resume_option();
Option wall_time_option();
Option shard_option();
Option quiet_option();

/// Reads those options, --force and -o. The output is by default `stem`, the shard if any, and .h5.
void read_sampling_options(const Arguments& arguments, const std::string& stem,
                           SamplingOptions& options);

/// Shows notes, warnings and progress. It asks to stop after a signal, and on the root once
/// --max-wall-time has passed from now.
RunEvents terminal_events(const Arguments& arguments, bool is_root, ProgressDisplay& display,
                          Problems& problems);

}  // namespace faultline::cli
