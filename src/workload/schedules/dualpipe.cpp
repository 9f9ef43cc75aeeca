#include "workload/schedules/formulas.hpp"

namespace faultline {

/// Two opposite zero-bubble pipelines, whose forward and backward passes run in pairs.
Schedule dualpipe_schedule() {
  return {
      .name = "dualpipe",
      .bubble =
          [](const PipelineShape& shape, const StagePasses& t) {
            const double pair = t.forward + t.backward;
            return (shape.stages / 2 - 1) * (pair + t.backward - 3 * gap_filler(t));
          },
      .in_flight = [](const PipelineShape& shape, double /*stage*/) { return shape.stages + 1; },
      .micro_batches =
          [](std::int64_t stages, std::int64_t /*chunks*/) {
            return MicroBatchRule{2 * stages, 2};
          },
      .two_way = true,
      .pairs_passes = true};
}

}  // namespace faultline
