#pragma once

#include <functional>

namespace faultline::cli {

/// Runs `start_up`, after which SIGTERM, SIGINT and SIGUSR1 only ask for a stop. SIGUSR1 is blocked
/// meanwhile, because MPICH installs its own handler when it starts. The other two still end a
/// process that waits for its peers, which has nothing to save.
void catch_stop_signals(const std::function<void()>& start_up);

bool stop_was_signalled();

/// Once Hydra, MPICH's mpiexec, has passed a signal on, it reports success unless it is woken by
/// output after a rank has ended. So rank 0 leaves a child behind that writes an empty line then.
/// Call this last, after MPI has ended.
void keep_exit_status_under_hydra();

}  // namespace faultline::cli
