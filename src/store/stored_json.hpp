#pragma once

#include <string>

#include "store/hdf5.hpp"

namespace faultline {

/// The text of a dataset that is to be parsed as JSON. Throws std::runtime_error if it is far
/// deeper or wider than any that we write, which would cost the parser its stack, or hours.
std::string read_stored_json(const hdf5::Dataset& dataset);

}  // namespace faultline
