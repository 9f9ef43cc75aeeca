// Takes the place of the library `mpi` in a build that has no MPI.

#include "faultline/mpi/mpi_world.hpp"

namespace faultline {

std::unique_ptr<World> start_mpi() { return std::make_unique<SingleRank>(); }

std::string mpi_library_version() { return ""; }

}  // namespace faultline
