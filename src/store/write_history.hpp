#pragma once

#include "faultline/store/result_file.hpp"
#include "store/hdf5.hpp"

namespace faultline {

/// Replays the first trajectory of a shared cluster that this release can, and writes the runs of
/// its jobs to /history.
void write_history(hdf5::Group& file, const ResultContent& content);

}  // namespace faultline
