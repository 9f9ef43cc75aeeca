#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "faultline/engine/model.hpp"
#include "faultline/engine/service_model.hpp"
#include "faultline/random/alias_table.hpp"

// The part of a Model that describes many jobs and their scheduler. Times are in hours.
namespace faultline {

inline constexpr std::uint32_t no_team = UINT32_MAX;

/// Results are given by size in powers of two. Class k has the jobs of over 2^(k-1) GPUs, up to
/// 2^k.
std::uint32_t size_class_of(std::uint32_t gpus);

/// All jobs of one group, team and size. The scheduler treats them alike.
struct JobKind {
  std::uint32_t group = 0;
  std::uint32_t team = no_team;
  std::uint32_t nodes = 0;  // 0 if its jobs are smaller than a node
  std::uint32_t gpus = 0;
  double mean_restart = 0;
  JobModel model;  // with no work, as that is each job's own

  // A service's replica is a job that never ends.
  bool is_replica = false;
  bool spreads_over_racks = false;
  bool goes_home = false;  // a replica takes its own nodes back after their repair
};

/// A rate that repeats, and is constant in each of the equal parts of its period.
struct RateProfile {
  double period = 0;
  std::vector<double>
      exposure;  // from the start of the period to the start of each part, and its end
};

struct JobGroup {
  enum class Arrival { stream, at_once, trace, folded_trace, replicas };

  std::string name;
  Arrival arrival = Arrival::at_once;
  std::int64_t priority = 0;
  OnFault on_fault = OnFault::requeue;
  std::optional<double> limit;     // stops a run; a trace's own limits do not
  std::optional<double> deadline;  // from submission
  bool is_main_job = false;        // it is `[job]`, and the last of the groups

  std::vector<std::uint32_t> kinds;         // indexes into SharedModel::kinds
  std::vector<std::uint32_t> size_classes;  // those that its jobs can have, in ascending order
  std::vector<double> weights;              // of the kinds, except for a trace
  AliasTable kind_by_weight;
  Delay work;

  double mean_gap = 0;  // of a stream
  std::optional<RateProfile> profile;

  double submit = 0;        // of jobs that come at once
  std::uint64_t count = 1;  // of those, or the most replicas

  std::shared_ptr<const JobTrace> trace;
  std::shared_ptr<const std::vector<std::uint32_t>> kind_of_row;
  double time_scale = 1;  // of the trace's submissions
  double period = 0;      // after which a folded trace repeats

  [[nodiscard]] bool never_ends() const {
    return arrival == Arrival::stream || arrival == Arrival::folded_trace;
  }
};

struct TeamModel {
  std::string name;
  std::optional<std::uint32_t> quota;       // in nodes
  std::vector<std::uint32_t> size_classes;  // as in JobGroup
};

struct SharedModel {
  SchedulerSpec scheduler;
  std::vector<JobGroup> groups;  // those of `[jobs]`, then the services' stages, and then `[job]`
  std::size_t job_group_count = 0;
  std::vector<ServiceModel> services;
  std::vector<JobKind> kinds;
  std::vector<TeamModel> teams;

  /// Jobs that are submitted before this time are measured, and so are the node-hours. If there is
  /// none, all jobs are, and the node-hours up to the end of the last.
  std::optional<double> measured_until;

  /// The node-hours that streams and folded traces ask for with no fault, over those of all nodes.
  /// If there are any, it includes the services.
  double offered_load = 0;
  double expected_jobs = 0;            // in one trajectory, those of the warm-up included
  double expected_service_events = 0;  // steps of demand, and replicas added or given up

  /// With no `run.warmup`, streams begin this long before time 0 to reach their steady state.
  double lead = 0;
  bool lead_is_cut_short = false;  // the load is so near the capacity that a longer one is too dear

  /// The faults as the fault source draws them: a mode of the job has a unit for each job that can
  /// run, or for each GPU. During the lead they come from `faults_in_lead`, at the hazards of time
  /// 0.
  std::shared_ptr<const Model> faults;
  std::shared_ptr<const Model> faults_in_lead;

  bool repairs_are_stated = false;  // by `[today]`, so the lead sends no node to repair
  std::optional<std::uint32_t> kind_before_today;  // holds the nodes of `[job]` until time 0
  double coolest_pace =
      1;  // with `[heat]`: that of the coolest rack, which each kind's pace includes

  [[nodiscard]] std::span<const JobGroup> job_groups() const {
    return {groups.data(), job_group_count};
  }

  /// The nodes of a service's wanted replicas, with each stage at its least, mean or most.
  [[nodiscard]] double nodes_of(const ServiceModel& service, double (Steps::*of)() const) const {
    double nodes = 0;
    for (const StageModel& stage : service.stages) {
      nodes += (stage.wanted.*of)() * kinds[stage.kind].nodes;
    }
    return nodes;
  }
  [[nodiscard]] double nodes_of_services(double (Steps::*of)() const) const {
    double nodes = 0;
    for (const ServiceModel& service : services) nodes += nodes_of(service, of);
    return nodes;
  }

  /// Tells how costly a trajectory is, apart from its faults.
  [[nodiscard]] double expected_events() const { return expected_jobs + expected_service_events; }

  [[nodiscard]] bool has_main_job() const { return !groups.empty() && groups.back().is_main_job; }
  [[nodiscard]] bool shares_nodes() const {
    return std::ranges::any_of(kinds, [](const JobKind& kind) { return kind.nodes == 0; });
  }
};

}  // namespace faultline
