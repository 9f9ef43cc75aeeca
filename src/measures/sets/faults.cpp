#include <algorithm>

#include "measures/measure_list.hpp"

namespace faultline {

void add_fault_measures(MeasureList& list) {
  const Model& model = list.model;
  list.count_if(model.lemons.has_value(), "lemon_failures", "failures of lemons",
                Happening::lemon_fails);
  list.add_if(model.weather.has_value(), "bad_week_time", "time in bad spells", Quantity::time,
              [](const Outcome& o) { return o.figures.bad_week_time; });
  list.add_if(model.drift.has_value(), "drift_factor", "mean factor of the drift", Quantity::number,
              [](const Outcome& o) { return o.figures.mean_drift; });
  list.count_if(
      std::ranges::any_of(model.modes, [](const Mode& mode) { return mode.burst.has_value(); }),
      "bursts", "bursts", Happening::burst);
  list.count_if(std::ranges::any_of(model.modes, [](const Mode& mode) { return mode.spread > 0; }),
                "spreads", "neighbours that faults spread to", Happening::spreads);
}

}  // namespace faultline
