#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "faultline/core/duration.hpp"
#include "faultline/core/input_error.hpp"
#include "faultline/scenario/cost.hpp"
#include "faultline/scenario/effect.hpp"
#include "faultline/scenario/energy.hpp"
#include "faultline/scenario/fleet.hpp"
#include "faultline/scenario/network.hpp"
#include "faultline/scenario/planning.hpp"
#include "faultline/scenario/recovery.hpp"
#include "faultline/scenario/risk.hpp"
#include "faultline/scenario/services.hpp"
#include "faultline/scenario/shared_cluster.hpp"
#include "faultline/workload/spec.hpp"

// A scenario as the user wrote it. The initialisers here are the defaults of the keys, and
// docs/reference/keys.md says what each key means.

namespace faultline {

enum class CheckpointRule { optimal, continuous, none };

/// These return the word that a scenario file uses for each value.
std::string name_of(Unit unit);
std::string name_of(Effect effect);
std::string name_of(Stage stage);
std::string name_of(Rung rung);
std::string name_of(Tier tier);
std::string name_of(Syndrome syndrome);

struct ClusterSpec {
  std::int64_t nodes = 0;
  std::int64_t gpus_per_node = 8;
  std::optional<std::int64_t> nodes_per_rack;
  std::optional<std::int64_t> racks_per_pod;
  std::optional<std::int64_t> racks{};

  /// Returns the nodes in one unit, which is 1 for a GPU or the job. The cluster must have the
  /// unit.
  [[nodiscard]] std::int64_t nodes_in(Unit unit) const;
};

struct JobSpec {
  std::int64_t nodes = 0;
  std::optional<Duration> work;
  std::optional<Duration> deadline;
  std::optional<double> min_goodput;
  std::optional<std::int64_t> priority{};
  std::optional<std::string> team{};
  std::optional<Date> start{};
  std::optional<Date> deadline_date{};  // if `deadline` was given as a date
};

struct CheckpointSpec {
  std::variant<Duration, CheckpointRule> interval = CheckpointRule::none;
  Duration cost{};
  std::optional<std::int64_t> keep{};
  std::optional<Duration> persist{};
  std::optional<bool> background{};
  std::optional<RandomTime> load{};
  std::optional<double> slowdown{};
  std::array<std::optional<TierSpec>, tier_count - 1> tiers{};  // memory and disk
};

/// One `[jobs.NAME]`: a stream of jobs, a number of like jobs, or a trace.
struct JobGroupSpec {
  std::string name;

  // A stream.
  std::optional<Duration> every;
  std::optional<std::vector<double>> daily;   // relative rates in equal parts of a day
  std::optional<std::vector<double>> weekly;  // the same of a week, from Monday

  // Like jobs that are submitted at one time. This is the kind if it is neither of the others.
  std::optional<Duration> submit;
  std::optional<std::int64_t> count;

  // A trace.
  std::optional<std::string> trace;
  std::shared_ptr<const JobTrace> traced;
  std::optional<std::int64_t> processors_per_node;
  std::optional<bool> fold;
  std::optional<double> load;
  TraceOptions trace_options;

  // Except for a trace, a group has `work`, and either `nodes` or `gpus`. A workload may give them.
  std::optional<JobSize> nodes;
  std::optional<JobSize> gpus;
  std::optional<RandomTime> work;
  std::optional<Duration> limit;
  std::optional<Duration> deadline;
  std::optional<Date> deadline_date;  // if `deadline` was given as a date
  std::optional<std::string> team;
  std::int64_t priority = 0;
  std::optional<OnFault> on_fault;

  // Its own tables. as_single_job() lays the first two over the scenario's defaults.
  std::optional<CheckpointSpec> checkpoint;
  std::optional<RecoverySpec> recovery;
  std::optional<LocalitySpec> locality;
  std::optional<ElasticSpec> elastic;
  std::optional<WorkloadSpec> workload;
  std::optional<std::int64_t> nvlink_gpus;  // as in Scenario

  /// Returns "jobs.NAME", with the name quoted if TOML needs that.
  [[nodiscard]] std::string key() const;
};

struct FailureSpec {
  std::string name;
  Unit unit = Unit::node;
  Effect effect = Effect::crash;
  std::optional<DistributionSpec> lifetime;
  std::optional<Duration> mtbf;
  std::optional<double> fit;
  std::optional<double> afr;
  Duration age{};
  double idle_factor = 1;
  std::optional<RandomTime> repair;
  std::optional<RandomTime> detect;
  std::optional<RandomTime> diagnose;
  std::optional<RandomTime> restart;
  bool staged = false;  // set by repair = "staged"
  std::optional<Duration> every{};
  std::optional<Duration> first{};
  std::optional<double> cycles{};
  std::optional<std::vector<LoggedFault>> log{};
  std::optional<double> heats{};
  std::optional<double> activation_energy{};
  std::optional<double> lemon_factor{};
  std::optional<BurstSpec> burst{};
  std::optional<double> spread{};
  std::optional<Rung> rung{};
  std::optional<Duration> window{};
  std::optional<double> slowdown{};
  std::optional<RandomTime> duration{};
  std::optional<double> found{};
  std::optional<Syndrome> syndrome{};
  NetworkFaultSpec network{};
  std::optional<bool> adjacent{};
  std::optional<bool> together{};
  std::optional<bool> any_hour{};
  std::optional<Unit> per{};  // a job's rate grows with its count of these: node or gpu
  std::optional<double> repair_cost{};

  /// Returns "failure.NAME", with the name quoted if TOML needs that.
  [[nodiscard]] std::string key() const;

  /// Returns the key that holds the mode's failure rate, or an empty string if it has no rate.
  [[nodiscard]] std::string rate_key() const;
};

struct PrecisionSpec {
  std::string measure;
  std::variant<double, Duration> half_width;
};

struct RunSpec {
  std::int64_t trajectories = 10'000;
  std::int64_t seed = 1;
  std::optional<Duration> horizon;
  std::optional<Duration> warmup{};  // without it the cluster starts in its steady state
  bool samples = true;
  std::optional<PrecisionSpec> precision;
  Duration snapshot_every = std::chrono::minutes(5);
  std::optional<bool> rare{};
  std::optional<bool> point{};  // take the inputs as exact: no prior, and no learning
};

struct Scenario {
  std::string title;
  ClusterSpec cluster;
  JobSpec job;
  CheckpointSpec checkpoint;
  RecoverySpec recovery;
  RepairSpec repair;
  std::vector<FailureSpec> failures;  // sorted by name, so the file's order has no effect
  RunSpec run;

  std::map<std::string, Origin> origins;  // by dotted key; "" is the file as a whole
  std::optional<LemonSpec> lemons{};
  std::optional<BadWeekSpec> bad_weeks{};
  std::optional<ReplaySpec> replay{};
  std::optional<RetirementSpec> retirement{};
  std::optional<SpareSpec> spares{};
  std::optional<LocalitySpec> locality{};
  std::optional<NetworkSpec> network{};
  std::optional<LadderSpec> ladder{};
  std::optional<DiagnosisSpec> diagnosis{};
  std::optional<TodaySpec> today{};
  std::optional<ElasticSpec> elastic{};
  std::optional<SlaSpec> sla{};
  std::optional<PowerSpec> power{};
  std::optional<HeatSpec> heat{};
  std::optional<CostSpec> cost{};
  PlanningSpec planning{};
  std::optional<WorkloadSpec> workload{};
  std::set<std::string> derived{};  // keys computed from others, which are not printed
  std::optional<ShortageSpec> shortages{};
  std::optional<DriftSpec> drift{};
  std::optional<std::int64_t> nvlink_gpus{};  // the job's GPUs in a multi-node NVLink domain
  std::optional<SchedulerSpec> scheduler{};
  std::vector<TeamSpec> teams{};        // in order of name; those that a trace or a job names too
  std::vector<JobGroupSpec> jobs{};     // in order of name
  std::vector<ServiceSpec> services{};  // in order of name

  /// A scheduler shares the cluster among jobs and services. There need be no `[job]`.
  [[nodiscard]] bool is_shared() const {
    return scheduler || !jobs.empty() || !services.empty() || is_contract_alone();
  }
  [[nodiscard]] bool has_job() const { return job.nodes > 0; }

  /// It has `[sla]`, and does not say what runs on the nodes. That makes it a shared cluster with
  /// no jobs. This holds before the keys are read, too.
  [[nodiscard]] bool is_contract_alone() const {
    return sla && !has_job() && !workload && !origins.contains("job") && jobs.empty() &&
           services.empty();
  }

  [[nodiscard]] bool needs_power() const { return power || heat || (cost && cost->kwh > 0); }

  /// Returns `cost.currency`, or an empty text.
  [[nodiscard]] std::string currency() const { return cost ? cost->currency.value_or("") : ""; }

  /// Whether the step time is modelled, and `[today]` has steps or tokens to correct it with.
  [[nodiscard]] bool learns_step_time() const;

  /// Returns the part of `job.work` that is done before today, at the job's speed from today.
  [[nodiscard]] Duration work_behind() const;

  /// Returns `run.horizon`, or its default of 100 times the work.
  [[nodiscard]] Duration horizon() const;

  /// Makes a problem that points to the line of `key`, or else of the nearest table around it.
  [[nodiscard]] Problem problem(const std::string& key, std::string what, std::string remedy) const;
};

/// The same cluster with no `jobs`, and with one job of the group as its `[job]`: `checkpoint`,
/// `recovery`, `locality` and `elastic` are those that hold for the group, and what its workload
/// gives is filled in. `job.nodes` is that of the group's largest job, and `job.work` is set only
/// if all its jobs have the same.
Scenario as_single_job(const Scenario& scenario, const JobGroupSpec& group);

/// Returns as_single_job() of every group, in time that is linear in their number.
std::vector<Scenario> as_single_jobs(const Scenario& scenario);

/// The same cluster with one replica of the stage as its `[job]`: a job that has no work to lose,
/// and whose restart is the replica's `start`.
Scenario as_single_replica(const Scenario& scenario, const ServiceStageSpec& stage);

/// Returns the scenario with no scheduler, teams, `jobs` or services, so that `[job]` has the
/// cluster alone.
Scenario without_other_jobs(Scenario scenario);

/// Deadlines, checkpoint counts and goodput thresholds allow this relative error from rounding.
inline constexpr double slack = 1e-9;

}  // namespace faultline
