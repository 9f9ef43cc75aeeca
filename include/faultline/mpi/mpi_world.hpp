#pragma once

#include <memory>
#include <string>

#include "faultline/parallel/world.hpp"

namespace faultline {

/// Starts MPI, and waits for all ranks to do so. Destroying the world finalises MPI, so a process
/// can call this only once.
std::unique_ptr<World> start_mpi();

/// How the linked MPI describes itself. It needs no running MPI, and is empty in a build without
/// one.
std::string mpi_library_version();

}  // namespace faultline
