#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "faultline/engine/interval_choice.hpp"
#include "faultline/engine/mode.hpp"
#include "faultline/engine/steady_start.hpp"
#include "faultline/engine/time_grid.hpp"
#include "faultline/scenario/scenario.hpp"

// A scenario resolved into what sampling needs. It never changes, so all threads share one.
// Times are in hours from the start of the job or, in a forecast, from today. Only the deadline
// always counts from the start.

namespace faultline {

struct ContractPlan;
class FabricPlan;
struct SharedModel;

/// The hardware, how it fails and how it is repaired. It does not depend on what runs on it.
struct ClusterModel {
  std::uint32_t nodes = 0;
  std::uint32_t gpus_per_node = 1;
  std::uint32_t nodes_per_rack = 1;

  std::vector<Mode> modes;
  std::optional<LemonPlan> lemons;
  std::optional<BadWeekPlan> bad_weeks;
  std::optional<DriftPlan> drift;
  ReplayPlan replay;

  std::int64_t crews = 0;
  std::uint32_t triage_group =
      0;  // if above 0, crews serve the lowest group of so many nodes first
  std::array<StagePlan, stage_count> stages;
  std::optional<Delay> relapse;
  std::optional<HoursPlan> repair_hours;
  std::optional<double> time_zero = 0;  // from Monday 00:00; none if each trajectory draws it
  std::optional<ShortagePlan> shortages;
  std::optional<RetirementPlan> retirement;

  std::optional<PowerPlan> power;
  std::optional<HeatPlan> heat;
  std::shared_ptr<const FabricPlan> fabric;
  bool solve_fabric_in_full = false;  // lets tests check the incremental solver

  double warmup = 0;
  std::optional<SteadyStart> steady_start;  // none if no repair is in progress at time 0
  std::string no_steady_state;  // why the cluster starts new, though nobody asked for it

  /// Crews serve the lowest rack or pod first, and not the oldest fault.
  [[nodiscard]] bool crews_triage() const { return triage_group > 0; }

  /// How often bad weeks, shortages and the drift change in an hour. Each change is an event.
  [[nodiscard]] double regime_change_rate() const;
};

/// The work, cut into pieces with a checkpoint on the file system after each but the last.
struct WorkPlan {
  /// Stands for "without end". Infinity would give NaN when it is multiplied by 0.
  static constexpr double endless = 1e200;

  double work = endless;
  double interval = endless;
  double cost = 0;
  double pieces = 1;
  bool continuous = false;

  [[nodiscard]] bool has_work() const { return work < endless; }
};

double pieces_of(double work, double interval);

/// Why a job can never make progress.
enum class Obstacle {
  none,
  piece_too_long,    // it is never up for long enough to save any work
  restart_too_long,  // it never comes back from its first interruption
  too_few_nodes,     // far more nodes are in repair than there are spares
};

/// One job: its size and work, its checkpoints, and how it recovers from a fault.
struct JobModel {
  std::uint32_t nodes = 0;
  WorkPlan plan;
  std::optional<double> deadline;
  std::optional<double> min_goodput;

  DomainPlan domains;
  PoolPlan pools;
  ElasticPlan elastic;

  static constexpr std::uint32_t restart_delay = 2;  // the index of `recovery.restart` below
  std::vector<Delay> outage_delays;
  std::vector<RungPlan> ladder;
  DiagnosisPlan diagnosis;

  std::vector<TierPlan> tiers;       // the fastest first, and the file system last
  double piece = WorkPlan::endless;  // the work between two checkpoints of the fastest tier
  double drain_cost = 0;             // the time to save before a planned stop
  double checkpoints_kept = WorkPlan::endless;
  IntervalChoice interval_choice;

  // A pace is the time that an hour of work takes.
  double steady_pace = 1;
  double healthy_fabric_pace = 1;
  bool work_includes_fabric = false;  // the step time was measured on the healthy fabric
  bool faults_slow_job = false;
  bool pace_varies = false;  // through faults, or as the network is routed anew

  Obstacle obstacle = Obstacle::none;
  TimeGrid availability_grid;

  /// A job that states no interval and no cost has no way to save, rather than a free one.
  [[nodiscard]] bool can_save() const {
    return plan.continuous || piece < WorkPlan::endless || drain_cost > 0;
  }

  /// The pace while no fault slows the job.
  [[nodiscard]] double fault_free_pace() const { return steady_pace * healthy_fabric_pace; }
};

struct Model {
  ClusterModel cluster;
  JobModel job;
  bool has_job = true;  // if not, `job` is a placeholder that nothing may report
  std::shared_ptr<const SharedModel> shared;  // null unless a scheduler shares the cluster
  Past past;
  std::optional<CostSpec> cost;
  std::shared_ptr<const ContractPlan> contract;  // null without `[sla]`
  std::vector<double> repair_prices;  // of a failure of each stated mode; empty if none has one
  double paid_crews = 0;

  double horizon = 0;
  double usual_end = 0;  // few trajectories go on beyond it

  /// For a job with an obstacle, the horizon is so many times as long as what is sampled.
  double stretch = 1;
  bool outlives_job = false;  // the cluster is followed to the horizon, though the job cannot run

  /// The scenario has more than independent crashes, so the two fast loops cannot sample it.
  bool needs_general_loop = false;
  bool needs_named_nodes = false;  // the contract rules out the loop that only counts them

  bool has_prior = false;  // trajectories are sampled under draws of it, and not under this model
  bool sizes_are_drawn = false;  // the prior covers the work, the past or the count of nodes

  [[nodiscard]] double sampled_until() const { return horizon / stretch; }

  /// The nodes that `[job]` pays for from today, other than while they are on loan.
  [[nodiscard]] double nodes_paid_for() const {
    return shared ? job.nodes : cluster.nodes - job.pools.borrowed;
  }
};

/// Throws InputError if a trajectory would have too many events.
Model resolve(const Scenario& scenario);

/// Just the sizes, the prices and the power, which is enough to bill the time before today.
Model resolve_for_billing(Scenario scenario);

/// Gives ClusterModel::no_steady_state, at a small part of the cost of resolve().
std::string why_no_steady_state(const Scenario& scenario);

}  // namespace faultline
