#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "faultline/parallel/launcher.hpp"

// How the ranks of a sampling command start.

namespace faultline::cli {

/// Starts MPI only if there may be several ranks: a task can join MPI once, and a login node may
/// not allow it at all. From then on, signals only ask for a stop.
std::unique_ptr<World> join_ranks(const Launch& launch);

/// Throws InputError on all ranks unless they have met, and have the same command line, `words`,
/// and the same folder. Only --threads may differ.
void require_one_run(World& world, const Launch& launch, const std::vector<std::string>& words);

/// All ranks call it together.
void warn_of_binding(World& world, const Arguments& arguments);

}  // namespace faultline::cli
