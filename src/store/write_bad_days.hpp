#pragma once

#include "faultline/store/result_file.hpp"
#include "store/hdf5.hpp"

namespace faultline {

/// Writes /bad_days: each service's worst day in the run's first trajectories that can be replayed.
void write_bad_days(hdf5::Group& file, const ResultContent& content);

}  // namespace faultline
