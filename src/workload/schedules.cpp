// A new schedule is one file in schedules/, and one line in the list here.
// tests/workload/schedules_test.cpp lays each one out and checks its formulas.

#include "faultline/workload/schedules.hpp"

#include "faultline/core/extern.hpp"
#include "faultline/core/input_error.hpp"

namespace faultline {

const std::vector<Schedule>& schedules() {
  using Maker = Schedule();
  static const std::vector<Schedule> all{
      FAULTLINE_EXTERN(Maker, gpipe_schedule)(),
      FAULTLINE_EXTERN(Maker, one_forward_one_backward_schedule)(),
      FAULTLINE_EXTERN(Maker, pipedream_schedule)(),
      FAULTLINE_EXTERN(Maker, interleaved_schedule)(),
      FAULTLINE_EXTERN(Maker, gems_schedule)(),
      FAULTLINE_EXTERN(Maker, chimera_schedule)(),
      FAULTLINE_EXTERN(Maker, zero_bubble_schedule)(),
      FAULTLINE_EXTERN(Maker, dualpipe_schedule)(),
  };
  return all;
}

const Schedule& schedule_named(const std::string& name) {
  for (const Schedule& schedule : schedules()) {
    if (schedule.name == name) return schedule;
  }
  throw InputError({{}, "workload.parallel.schedule", "unknown", "name a schedule"});
}

}  // namespace faultline
