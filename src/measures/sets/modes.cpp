#include "measures/measure_list.hpp"

namespace faultline {

void add_mode_measures(MeasureList& list) {
  const std::vector<Mode>& modes = list.model.cluster.modes;
  for (std::size_t mode = 0; mode < modes.size() && modes[mode].reported; ++mode) {
    const std::string& name = modes[mode].name;
    list.add({{"failures"},
              name,
              "failures of the mode, those of spares and within outages included",
              Quantity::count,
              Better::less,
              Report::distribution,
              [mode](const Outcome& o) { return static_cast<double>(o.modes[mode].failures); },
              Prominence::detail});
    list.add({{"interruptions_by_mode"},
              name,
              "interruptions that the mode began",
              Quantity::count,
              Better::less,
              Report::mean,
              [mode](const Outcome& o) { return static_cast<double>(o.modes[mode].interruptions); },
              Prominence::detail});
    list.add({{"time_by_mode"},
              name,
              "lost and outage time of interruptions that the mode began",
              Quantity::time,
              Better::less,
              Report::mean,
              [mode](const Outcome& o) { return o.modes[mode].cost; },
              Prominence::detail});
  }
}

}  // namespace faultline
