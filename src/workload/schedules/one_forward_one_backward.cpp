#include "workload/schedules/formulas.hpp"

namespace faultline {

Schedule one_forward_one_backward_schedule() {
  return {.name = "1f1b",
          .other_names = {"dapple", "pipedream-flush"},
          .bubble = fill_and_drain,
          .in_flight = until_first_backward};
}

}  // namespace faultline
