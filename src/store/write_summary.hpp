#pragma once

#include "faultline/store/result_file.hpp"
#include "store/hdf5.hpp"

namespace faultline {

/// Fills /summary with the JSON, the settings that plots need, and the statistics of each measure.
void write_summary(hdf5::Group group, const ResultContent& content);

}  // namespace faultline
