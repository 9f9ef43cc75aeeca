#pragma once

#include <functional>

namespace faultline::cli {

/// From now on SIGTERM, SIGINT and SIGUSR1 only ask for a stop. `start_mpi` runs with them held
/// back, because MPICH installs its own handler of SIGUSR1 when it starts.
void catch_stop_signals(const std::function<void()>& start_mpi);

bool stop_was_signalled();

/// Once MPICH's mpiexec has passed a signal on, it reports success unless it is woken by output
/// after a rank has ended. So rank 0 leaves a child behind that writes an empty line then. Call it
/// last, after MPI has ended.
void make_exit_status_count();

}  // namespace faultline::cli
