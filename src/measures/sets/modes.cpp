#include "measures/measure_list.hpp"

namespace faultline {

void add_mode_measures(MeasureList& list) {
  const std::vector<Mode>& modes = list.model.cluster.modes;
  for (std::size_t mode = 0; mode < modes.size() && modes[mode].reported; ++mode) {
    const std::string& name = modes[mode].name;
    list.add({{"failures"},
              name,
              "failures of the mode, also of spares and during outages",
              Quantity::count,
              Better::less,
              Report::distribution,
              [mode](const Outcome& o) { return static_cast<double>(o.modes[mode].failures); },
              Prominence::detail});
    list.add({{"interruptions_by_mode"},
              name,
              "interruptions that the mode caused",
              Quantity::count,
              Better::less,
              Report::mean,
              [mode](const Outcome& o) { return static_cast<double>(o.modes[mode].interruptions); },
              Prominence::detail});
    list.add({{"time_by_mode"},
              name,
              "lost work and outage time that the mode caused",
              Quantity::time,
              Better::less,
              Report::mean,
              [mode](const Outcome& o) { return o.modes[mode].cost; },
              Prominence::detail});
  }
}

}  // namespace faultline
