#include "faultline/workload/schedules.hpp"

namespace faultline {

/// Micro-batches take turns in the two directions, each going forward behind the last's backward.
Schedule gems_schedule() {
  return {.name = "gems",
          .bubble =
              [](const PipelineShape& shape, const StagePasses& t) {
                return (shape.stages - 1) * (t.forward + shape.micro_batches * t.backward);
              },
          .in_flight = [](const PipelineShape& /*shape*/, double /*stage*/) { return 1.0; },
          .two_way = true};
}

}  // namespace faultline
