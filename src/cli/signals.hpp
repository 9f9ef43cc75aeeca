#pragma once

#include <functional>

namespace faultline::cli {

/// From now on SIGTERM, SIGINT and SIGUSR1 only ask for a stop. `start_mpi` runs with them held
/// back, because MPICH installs its own handler of SIGUSR1 when it starts.
void catch_stop_signals(const std::function<void()>& start_mpi);

bool stop_was_signalled();

/// Once MPICH's mpiexec has passed a signal on, it takes the exit status only of ranks that end
/// while some output is still open, and otherwise reports success. So this leaves a child behind
/// that holds the output open for a moment. Call it last, after MPI has ended.
void make_exit_status_count();

}  // namespace faultline::cli
