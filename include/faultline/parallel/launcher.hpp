#pragma once

#include <optional>
#include <string>
#include <string_view>

// What a process can tell of mpiexec or srun without starting MPI.

namespace faultline {

struct Launch {
  int rank = 0;
  std::optional<int> ranks = 1;  // empty if the launcher tells only MPI
};

/// Reads the launcher's environment variables. Without a launcher, or with
/// FAULTLINE_IGNORE_LAUNCHER=1, the process is the only rank.
Launch current_launch();

enum class Parent { mpiexec, srun, other };

/// Tells a process that a launcher started from one that a task's script started, although both
/// have the launcher's variables.
Parent parent_process();

/// The value of `srun --mpi` for the MPI whose MPI_Get_library_version gives this text. It is
/// empty for vendors' MPIs, which the site's default suits best.
std::string pmi_plugin_for(std::string_view library_version);

/// Empty unless the variable is set to a whole number.
std::optional<int> number_in_environment(const char* name);

}  // namespace faultline
