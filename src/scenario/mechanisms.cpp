// A new mechanism is one file in mechanisms/, and one line at the end of the list here.

#include <array>

#include "faultline/core/extern.hpp"
#include "scenario/mechanism.hpp"

namespace faultline {

/// Tables and keys are printed in this order. Result files store that text, so do not reorder.
std::span<const Mechanism> mechanisms() {
  using MakeMechanism = Mechanism();
  static const std::array all{
      FAULTLINE_EXTERN(MakeMechanism, sla_mechanism)(),
      FAULTLINE_EXTERN(MakeMechanism, staged_repair_mechanism)(),
      FAULTLINE_EXTERN(MakeMechanism, shortages_mechanism)(),
      FAULTLINE_EXTERN(MakeMechanism, retirement_mechanism)(),
      FAULTLINE_EXTERN(MakeMechanism, spare_pools_mechanism)(),
      FAULTLINE_EXTERN(MakeMechanism, locality_mechanism)(),
      FAULTLINE_EXTERN(MakeMechanism, lemons_mechanism)(),
      FAULTLINE_EXTERN(MakeMechanism, bursts_mechanism)(),
      FAULTLINE_EXTERN(MakeMechanism, bad_weeks_mechanism)(),
      FAULTLINE_EXTERN(MakeMechanism, drift_mechanism)(),
      FAULTLINE_EXTERN(MakeMechanism, replay_mechanism)(),
      FAULTLINE_EXTERN(MakeMechanism, today_mechanism)(),
      FAULTLINE_EXTERN(MakeMechanism, tiers_mechanism)(),
      FAULTLINE_EXTERN(MakeMechanism, thermal_faults_mechanism)(),
      FAULTLINE_EXTERN(MakeMechanism, ladder_mechanism)(),
      FAULTLINE_EXTERN(MakeMechanism, effects_mechanism)(),
      FAULTLINE_EXTERN(MakeMechanism, elastic_mechanism)(),
      FAULTLINE_EXTERN(MakeMechanism, diagnosis_mechanism)(),
      FAULTLINE_EXTERN(MakeMechanism, power_mechanism)(),
      FAULTLINE_EXTERN(MakeMechanism, heat_mechanism)(),
      FAULTLINE_EXTERN(MakeMechanism, cost_mechanism)(),
      FAULTLINE_EXTERN(MakeMechanism, network_mechanism)(),
      FAULTLINE_EXTERN(MakeMechanism, workload_mechanism)(),
      FAULTLINE_EXTERN(MakeMechanism, job_faults_mechanism)(),
      FAULTLINE_EXTERN(MakeMechanism, scheduler_mechanism)(),
      FAULTLINE_EXTERN(MakeMechanism, teams_mechanism)(),
      FAULTLINE_EXTERN(MakeMechanism, jobs_mechanism)(),
      FAULTLINE_EXTERN(MakeMechanism, services_mechanism)(),
  };
  return all;
}

}  // namespace faultline
