#pragma once

#include <algorithm>

#include "faultline/workload/schedules.hpp"

// What several schedules have in common.

namespace faultline {

inline double fill_and_drain(const PipelineShape& shape, const StagePasses& t) {
  return (shape.stages - 1) * (t.forward + t.backward) / shape.chunks;
}

inline double until_first_backward(const PipelineShape& shape, double stage) {
  return std::min(shape.stages - stage, shape.micro_batches);
}

/// Weight gradients can fill only the gaps that the other two passes leave.
inline double gap_filler(const StagePasses& t) {
  return std::min({t.weights, t.forward, t.backward - t.weights});
}

}  // namespace faultline
