#include "measures/measure_list.hpp"

namespace faultline {

void add_slowdown_measures(MeasureList& list) {
  const std::vector<Mode>& modes = list.model.cluster.modes;
  if (!list.model.job.faults_slow_job) return;
  for (std::size_t mode = 0; mode < modes.size() && modes[mode].reported; ++mode) {
    list.add({{"slowdown_by_mode"},
              modes[mode].name,
              "time that the mode added by slowing the job",
              Quantity::time,
              Better::less,
              Report::mean,
              [mode](const Outcome& o) { return o.modes[mode].slowdown; },
              Prominence::detail});
  }
}

}  // namespace faultline
