#pragma once

#include "faultline/store/result_file.hpp"
#include "store/hdf5.hpp"

namespace faultline {

/// Replays the trajectories of median and of worst goodput, so that a report needs only the file.
void write_traces(hdf5::Group group, const ResultContent& content);

}  // namespace faultline
