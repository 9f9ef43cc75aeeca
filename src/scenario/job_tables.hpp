#pragma once

#include "scenario/mechanism.hpp"

// A [jobs.NAME] has tables of its own, with the keys and checks of those at the top level.

namespace faultline {

// These are in the files of their mechanisms.

Keys locality_keys(LocalitySpec& locality);
Keys elastic_keys(ElasticSpec& spec);
void add_tier_tables(const TablePath& path, CheckpointSpec& checkpoint, Tables& tables);
void add_workload_tables(const TablePath& path, std::optional<WorkloadSpec>& spec, Tables& tables);
void check_locality(const Scenario& scenario, Checker& checker);
void check_elastic(const Scenario& scenario, Checker& checker);
void check_tiers(const Scenario& scenario, Checker& checker);

types::Word<OnFault> fault_responses();

/// Refuses and drops the top-level tables that belong to [job], if there is none.
void refuse_tables_without_job(Scenario& scenario, Problems& problems);

/// Adds the teams that jobs and traces name, and that have no table.
void add_named_teams(Scenario& scenario);

// These are in job_checks.cpp and service_checks.cpp.

void check_jobs(const Scenario& scenario, Checker& checker);
void check_services(const Scenario& scenario, Checker& checker);

/// Checks the `daily` and `weekly` of the table whose key and dot are `prefix`.
void check_daily_and_weekly(const std::optional<std::vector<double>>& daily,
                            const std::optional<std::vector<double>>& weekly,
                            const std::string& prefix, Checker& checker);

// These are in single_job.cpp.

bool some_job_has_workload(const Scenario& scenario);

/// Keeps the keys of checkpoints and recovery from being printed, where a value that the user did
/// not state would replace the one that a job inherits or that its workload gives.
void hide_inherited_keys(const Scenario& scenario, std::vector<Section>& sections);

/// Fills in what each group's workload supplies, as apply_workload does for [job].
void apply_job_workloads(Scenario& scenario, Problems& problems);

/// Rewords a problem of the group's as_single_job() in the group's own keys.
Problem in_terms_of(const JobGroupSpec& group, const Scenario& scenario, Problem problem);

}  // namespace faultline
