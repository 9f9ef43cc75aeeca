#include <algorithm>

#include "measures/measure_list.hpp"

namespace faultline {

void add_fault_measures(MeasureList& list) {
  const Model& model = list.model;
  list.count_if(model.cluster.lemons.has_value(), "lemon_failures", "failures of lemon nodes",
                EventKind::lemon_fails);
  list.add_if(model.cluster.bad_weeks.has_value(), "bad_week_time", "time in bad weeks",
              Quantity::time, Better::less,
              [](const Outcome& o) { return o.totals.bad_week_time; });
  list.add_if(model.cluster.drift.has_value(), "drift_factor",
              "mean factor by which failure rates drifted", Quantity::number, Better::less,
              [](const Outcome& o) { return o.totals.mean_drift; });
  list.count_if(std::ranges::any_of(model.cluster.modes,
                                    [](const Mode& mode) { return mode.burst.has_value(); }),
                "bursts", "faults that struck several nodes at once", EventKind::burst);
  list.count_if(
      std::ranges::any_of(model.cluster.modes, [](const Mode& mode) { return mode.spread > 0; }),
      "spreads", "nodes that a fault spread to", EventKind::spreads);
}

}  // namespace faultline
