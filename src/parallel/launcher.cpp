#include "faultline/parallel/launcher.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <cstdlib>

#include "faultline/core/input_error.hpp"

namespace faultline {

int launched_ranks() {
  if (std::getenv("FAULTLINE_IGNORE_LAUNCHER") != nullptr) return 1;
  // The innermost launcher first: mpiexec may itself run inside a Slurm step.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* size = std::getenv(name)) {
      return static_cast<int>(std::clamp<long>(std::strtol(size, nullptr, 10), 1, INT_MAX));
    }
  }
  return 1;
}

void check_launch(int world_size) {
  if (world_size > 1 || launched_ranks() == 1) return;
  throw InputError({{},
                    "",
                    fmt::format("the launcher started {} ranks, but MPI sees each as a separate "
                                "rank 0, so all would do the same work",
                                launched_ranks()),
                    "use the mpiexec of the MPI that Faultline was built with, or srun --mpi=pmi2 "
                    "for MPICH (see srun --mpi=list); "
                    "if separate runs are meant, set FAULTLINE_IGNORE_LAUNCHER=1"});
}

}  // namespace faultline
