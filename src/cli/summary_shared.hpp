#pragma once

#include <string>

#include "faultline/measures/summary.hpp"

// The parts of the printed summary about a shared cluster. Each is empty for any other.

namespace faultline::cli {

/// A sentence or two on the waits and the use of the nodes.
std::string shared_answer(const Summary& summary);

/// The tables of jobs, teams, node-hours and failure modes.
std::string shared_sections(const Summary& summary);

}  // namespace faultline::cli
