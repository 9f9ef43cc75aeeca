#pragma once

#include <functional>

#include "cli/command.hpp"

// What the commands that sample have in common.

namespace faultline::cli {

Option threads_option();
Option resume_option();
Option wall_time_option();
Option quiet_option();

/// True after a signal, and on the root once --max-wall-time has passed from now.
std::function<bool()> stop_condition(const Arguments& arguments, bool is_root, Problems& problems);

}  // namespace faultline::cli
