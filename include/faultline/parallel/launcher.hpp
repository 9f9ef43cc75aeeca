#pragma once

namespace faultline {

/// How many ranks mpiexec or srun says that it started; 1 without a launcher. Needs no MPI.
int launched_ranks();

}  // namespace faultline
