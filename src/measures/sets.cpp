// A new measure or group is one file in sets/, and one line at the end of the list here.

#include "faultline/core/extern.hpp"
#include "measures/measure_list.hpp"

namespace faultline {

using MeasureSet = void(MeasureList&);

/// The order is that of a tally's columns, which stored runs depend on.
static std::vector<MeasureSet*> measure_sets(bool has_job) {
  if (!has_job) {
    return {FAULTLINE_EXTERN(MeasureSet, add_sla_measures),
            FAULTLINE_EXTERN(MeasureSet, add_shared_measures)};
  }
  return {
      FAULTLINE_EXTERN(MeasureSet, add_sampled_measures),
      FAULTLINE_EXTERN(MeasureSet, add_service_measures),
      FAULTLINE_EXTERN(MeasureSet, add_mode_measures),
      FAULTLINE_EXTERN(MeasureSet, add_paid_goodput_measures),
      FAULTLINE_EXTERN(MeasureSet, add_fault_measures),
      FAULTLINE_EXTERN(MeasureSet, add_fleet_measures),
      FAULTLINE_EXTERN(MeasureSet, add_recovery_measures),
      FAULTLINE_EXTERN(MeasureSet, add_energy_measures),
      FAULTLINE_EXTERN(MeasureSet, add_rare_measures),
      FAULTLINE_EXTERN(MeasureSet, add_sla_measures),
      FAULTLINE_EXTERN(MeasureSet, add_slowdown_measures),
      FAULTLINE_EXTERN(MeasureSet, add_shared_measures),
  };
}

static Measures filled(MeasureList list) {
  for (MeasureSet* add : measure_sets(list.model.has_job)) add(list);
  return std::move(list.measures);
}

Measures measures_of(const Model& model) { return filled({.model = model}); }

Measures measures_of(const Scenario& scenario, const Model& model) {
  return filled({.model = model, .scenario = &scenario});
}

Measures all_mechanism_measures() {
  Model blank;
  blank.cluster.modes.emplace_back();  // so that a group with a member for each mode shows
  return filled({.model = blank, .catalogue = true});
}

}  // namespace faultline
