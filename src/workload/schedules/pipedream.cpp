#include "faultline/workload/schedules.hpp"

namespace faultline {

/// 1F1B that never drains, so that it trains on stale weights.
Schedule pipedream_schedule() {
  return {
      .name = "pipedream",
      .bubble = [](const PipelineShape& /*shape*/, const StagePasses& /*t*/) { return 0.0; },
      .in_flight = [](const PipelineShape& shape, double stage) { return shape.stages - stage; },
      .stashes_weights = true};
}

}  // namespace faultline
