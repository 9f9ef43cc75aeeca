#include "workload/schedules/formulas.hpp"

namespace faultline {

/// ZB-H1: 1F1B with the weight gradients put off into its gaps.
Schedule zero_bubble_schedule() {
  return {.name = "zero-bubble",
          .other_names = {"zb-h1", "zb1p"},
          .bubble =
              [](const PipelineShape& shape, const StagePasses& t) {
                return (shape.stages - 1) * (t.forward + t.backward - t.weights - gap_filler(t));
              },
          .in_flight = [](const PipelineShape& shape, double /*stage*/) { return shape.stages; },
          .micro_batches =
              [](std::int64_t stages, std::int64_t /*chunks*/) {
                return MicroBatchRule{stages, 1};
              }};
}

}  // namespace faultline
