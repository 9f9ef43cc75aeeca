#include <algorithm>

#include "faultline/workload/schedules.hpp"

namespace faultline {

/// Two opposite 1F1B pipelines. With as many micro-batches as stages this is the published order.
/// Repeating that would leave a gap at each joint, so a longer step keeps one more in flight.
Schedule chimera_schedule() {
  return {.name = "chimera",
          .bubble =
              [](const PipelineShape& shape, const StagePasses& t) {
                const double one_round = (shape.stages - 2) * t.backward;
                if (shape.micro_batches == shape.stages) return one_round;
                return std::max(one_round - t.forward,
                                (shape.stages / 2 - 1) * (t.forward + t.backward));
              },
          .in_flight =
              [](const PipelineShape& shape, double stage) {
                if (shape.micro_batches > shape.stages) return shape.stages + 1;
                return shape.stages / 2 + 1 + std::min(stage, shape.stages - 1 - stage);
              },
          .micro_batches =
              [](std::int64_t stages, std::int64_t /*chunks*/) {
                return MicroBatchRule{stages, stages};
              },
          .two_way = true};
}

}  // namespace faultline
