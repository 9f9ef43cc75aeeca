#pragma once

#include <optional>

#include "faultline/engine/model.hpp"

// What can be said about a model without sampling it. docs/model/core.md has the formulas.

namespace faultline {

/// Crashes and hangs per hour of the job's first units, averaged over the run for a mode that ages.
double job_fault_rate(const Model& model, const Mode& mode);
double job_fault_rate(const Model& model);

/// Faults per hour of the job's first units, for a mode with any effect. Network faults count only
/// if they cut a node off.
double rate_in_job(const Model& model, const Mode& mode);

/// The mean time of one round of repair, without the wait for a crew.
double mean_repair(const Model& model, const Mode& mode);

/// mean_repair() plus the mean wait for repair.hours.
double mean_absence(const Model& model, const Mode& mode);

/// The mean time of a restart, with the ladder and without loading a checkpoint.
double mean_restart(const Model& model, const Mode& mode);

/// The work between checkpoints that gives a long job the best goodput.
double optimal_interval(double fault_rate, double checkpoint_cost);

/// Means for a constant fault rate, a constant restart time and spares that never run out. They
/// leave out drains, stragglers, corruption and wrong diagnoses, and count from today.
struct ClosedForm {
  std::optional<double> completion_time;  // may be infinite; none for a job without work
  double goodput = 0;
  double interruptions = 0;  // up to completion or the horizon
};

ClosedForm closed_form(const Model& model);

/// About how many fault candidates the whole cluster has from the warm-up's start to `until`.
double expected_candidates(const Mode& mode, double warmup, double until);
double expected_candidates(const Model& model, double until);

}  // namespace faultline
