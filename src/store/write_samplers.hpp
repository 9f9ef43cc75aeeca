#pragma once

#include "faultline/store/sampler_spans.hpp"
#include "store/hdf5.hpp"

// These write the group /earlier_samplers, unless there are none.
namespace faultline {

void write_earlier_samplers(hdf5::Group& file, const SamplerSpans& spans);
void write_earlier_samplers(hdf5::Group& file, const std::vector<PointSamplers>& points);

}  // namespace faultline
