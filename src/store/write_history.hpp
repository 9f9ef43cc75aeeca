#pragma once

#include "faultline/store/result_file.hpp"
#include "store/hdf5.hpp"

namespace faultline {

/// Replays the first trajectory of a shared cluster, and writes the runs of its jobs.
void write_history(hdf5::Group group, const ResultContent& content);

}  // namespace faultline
