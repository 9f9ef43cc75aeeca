#include "workload/schedules/formulas.hpp"

namespace faultline {

/// All forward passes, then all backward passes.
Schedule gpipe_schedule() {
  return {.name = "gpipe",
          .bubble = fill_and_drain,
          .in_flight = [](const PipelineShape& shape, double /*stage*/) {
            return shape.micro_batches;
          }};
}

}  // namespace faultline
