#pragma once

// Faultline as a library. What this header declares or includes stays compatible across releases.

#include <filesystem>

#include "faultline/core/version.hpp"
#include "faultline/measures/summary.hpp"
#include "faultline/scenario/load.hpp"
#include "faultline/scenario/print.hpp"

namespace faultline {

/// Samples a scenario in this process, without MPI or files, to the same numbers as
/// `faultline run`. With `threads` 0 it uses the cores that it may. Throws InputError.
Summary simulate(const Scenario& scenario, int threads = 0);

/// Of a result file. Throws InputError if that is missing, damaged, foreign or too new.
Summary read_summary(const std::filesystem::path& result);

}  // namespace faultline
