#pragma once

#include "engine/resolve/parts.hpp"
#include "faultline/engine/shared_model.hpp"

// The steps that resolve a scenario with a scheduler.
namespace faultline {

/// Some jobs that stand for all of a group, for estimates of its load.
struct JobSample {
  std::uint32_t kind;
  double count;  // of jobs in an hour if the group never ends, and otherwise in all
  double work;
};

/// Adds the teams, and the groups of `[jobs]` with their kinds, but not the kinds' models.
/// `views` are the groups' results of as_single_job().
void resolve_job_groups(const Scenario& scenario, const std::vector<Scenario>& views,
                        SharedModel& shared);

/// Adds the services, and for each of their stages a group, a kind and a view. `planned` may be
/// null.
void resolve_services(const Scenario& scenario, const Model* planned, std::vector<Scenario>& views,
                      SharedModel& shared);

/// Sets `expected_service_events` for so long a time. Throws InputError if they are too many.
void count_service_events(const Scenario& scenario, double hours, SharedModel& shared);

/// Adds `[job]` as the last group.
void add_main_job(const Scenario& scenario, const Model& model, SharedModel& shared);

/// To be called once all kinds are known.
void list_size_classes(SharedModel& shared);

std::vector<JobSample> sample_jobs(const SharedModel& shared);

/// Sets the offered load and the lead. `goodputs` are estimates by kind.
void resolve_lead(const Model& model, const std::vector<JobSample>& sample,
                  const std::vector<double>& goodputs, bool has_warmup, SharedModel& shared);

}  // namespace faultline
