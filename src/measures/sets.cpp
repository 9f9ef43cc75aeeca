// A new measure or group is one file in sets/, and one line at the end of the list here.

#include "faultline/core/extern.hpp"
#include "measures/measure_list.hpp"

namespace faultline {

using MeasureSet = void(MeasureList&);

/// A set `of_job` is left out of a scenario that has no `[job]`.
enum class SetScope { of_job, of_cluster };

static Measures filled(MeasureList list) {
  using enum SetScope;
  // The order is that of a tally's columns, which stored runs depend on.
  const std::vector<std::pair<MeasureSet*, SetScope>> sets{
      {FAULTLINE_EXTERN(MeasureSet, add_sampled_measures), of_job},
      {FAULTLINE_EXTERN(MeasureSet, add_deadline_measures), of_job},
      {FAULTLINE_EXTERN(MeasureSet, add_mode_measures), of_job},
      {FAULTLINE_EXTERN(MeasureSet, add_paid_goodput_measures), of_job},
      {FAULTLINE_EXTERN(MeasureSet, add_fault_measures), of_cluster},
      {FAULTLINE_EXTERN(MeasureSet, add_fleet_measures), of_cluster},
      {FAULTLINE_EXTERN(MeasureSet, add_recovery_measures), of_job},
      {FAULTLINE_EXTERN(MeasureSet, add_energy_measures), of_job},
      {FAULTLINE_EXTERN(MeasureSet, add_job_cost_measures), of_job},
      {FAULTLINE_EXTERN(MeasureSet, add_rare_measures), of_job},
      {FAULTLINE_EXTERN(MeasureSet, add_sla_measures), of_cluster},
      {FAULTLINE_EXTERN(MeasureSet, add_slowdown_measures), of_job},
      {FAULTLINE_EXTERN(MeasureSet, add_shared_measures), of_cluster},
      {FAULTLINE_EXTERN(MeasureSet, add_credit_measures), of_cluster},
      {FAULTLINE_EXTERN(MeasureSet, add_service_measures), of_cluster},
  };
  for (const auto& [add, scope] : sets) {
    if (scope == of_cluster || list.model.has_job) add(list);
  }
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
