#include "faultline/parallel/launcher.hpp"

#include <algorithm>
#include <climits>
#include <cstdlib>

namespace faultline {

int launched_ranks() {
  // The innermost launcher first: mpiexec may itself run inside a Slurm step.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* size = std::getenv(name)) {
      return static_cast<int>(std::clamp<long>(std::strtol(size, nullptr, 10), 1, INT_MAX));
    }
  }
  return 1;
}

}  // namespace faultline
