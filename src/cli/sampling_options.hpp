#pragma once

#include "cli/command.hpp"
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

/// Passes notes, warnings and progress to the console. It stops when that asks, and on the root
/// once
/// --max-wall-time has passed from now.
RunEvents console_events(const Arguments& arguments, bool is_root, Console& console,
                         Problems& problems);

}  // namespace faultline::cli
