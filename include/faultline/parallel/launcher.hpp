#pragma once

namespace faultline {

/// How many ranks mpiexec or srun says that it started; 1 without a launcher. Needs no MPI.
int launched_ranks();

/// Throws InputError if the launcher started several ranks but each believes that it is alone.
void check_launch(int world_size);

}  // namespace faultline
