#pragma once

#include <cstdint>
#include <vector>

namespace faultline {

/// Why a request missed the objective. The causes after these are the failure modes.
enum MissCause : std::uint32_t {
  missed_by_demand,   // it would have with all wanted replicas healthy
  missed_by_scaling,  // the autoscaler had not yet added a replica, or that was still starting
  missed_by_no_nodes,
  missed_by_first_mode,
};

/// What became of the requests of one service in the measured time. They are a fluid, so the counts
/// are expected values, given the trajectory's faults.
struct ServiceOutcome {
  double requests = 0;
  double missed = 0;  // not answered within the objective

  // Parts of `missed`. The rest of it was answered late.
  double failed = 0;  // sent to a replica whose fault was not yet detected, or cut off on it
  double shed = 0;    // above the capacity
  double behind_backlog = 0;  // late though the capacity was back
  double corrupt = 0;         // answered in time, but wrongly

  std::vector<double> missed_by_cause;  // by MissCause

  double hours_short = 0;             // of capacity for the demand
  std::vector<double> replica_hours;  // of serving replicas, by stage
  double node_hours = 0;              // that the replicas held
};

/// A service from some time on, until its next step. Rates are in requests an hour.
struct ServiceStep {
  double time;
  double demand;
  double capacity;
  double answered;
  double on_time;
  double replicas_up;
  double replicas_wanted;
};

struct ServiceDay {
  std::vector<ServiceStep> steps;
  double end = 0;
  double missed = 0;
};

}  // namespace faultline
