#pragma once

#include <functional>

namespace faultline::cli {

/// From now on SIGTERM, SIGINT and SIGUSR1 only ask for a stop. `start_mpi` runs with them held
/// back, because MPICH installs its own handler of SIGUSR1 when it starts.
void catch_stop_signals(const std::function<void()>& start_mpi);

bool stop_was_signalled();

}  // namespace faultline::cli
