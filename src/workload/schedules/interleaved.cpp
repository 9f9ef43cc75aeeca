#include <algorithm>

#include "workload/schedules/formulas.hpp"

namespace faultline {

/// A micro-batch goes round the stages once for each chunk of their layers.
Schedule interleaved_schedule() {
  return {.name = "interleaved",
          .bubble = fill_and_drain,
          .in_flight =
              [](const PipelineShape& shape, double stage) {
                if (shape.chunks == 1) return until_first_backward(shape, stage);
                const double warm_up =
                    2 * (shape.stages - stage - 1) + (shape.chunks - 1) * shape.stages;
                return std::min((warm_up + 1) / shape.chunks, shape.micro_batches);
              },
          .micro_batches =
              [](std::int64_t stages, std::int64_t chunks) {
                return chunks == 1 ? MicroBatchRule{} : MicroBatchRule{stages, stages};
              },
          .chunked = true};
}

}  // namespace faultline
