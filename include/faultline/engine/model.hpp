#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "faultline/engine/interval_choice.hpp"
#include "faultline/engine/mechanisms.hpp"
#include "faultline/engine/steady_start.hpp"
#include "faultline/engine/time_grid.hpp"
#include "faultline/random/lifetime.hpp"
#include "faultline/scenario/scenario.hpp"

// A scenario resolved into what sampling needs. It never changes, so all threads share one.
// Times are in hours from the start of the job or, in a forecast, from today. Only the deadline
// always counts from the start.

namespace faultline {

/// What a fault takes out of service. A GPU takes its node. The network cuts single nodes off, and
/// is not counted, as no mode has that level.
enum class Level : std::uint8_t { node, rack, pod, cluster, network };
inline constexpr std::size_t level_count = 4;

class FabricPlan;
struct Model;

struct Mode {
  // A site is the node, rack, pod or cluster that a unit is or lies in.
  std::uint32_t sites = 1;
  std::uint32_t units_per_site = 1;
  std::uint32_t nodes_per_site = 1;
  std::uint32_t nodes_taken = 1;  // by one fault: the site's, but one in a burst
  Level level = Level::node;
  bool of_job = false;  // unit = "job", whose site means nothing
  bool repaired = false;
  bool staged = false;
  bool of_network = false;  // its site means nothing either
  bool impairs = false;     // a fault of the network or the cooling, which takes no node itself
  bool on_record = false;   // it takes one node, and counts against that node
  bool weathered = false;
  bool drifts = false;
  bool keeps_hours = false;  // its units come back only in repair.hours
  bool reported = true;      // false for nodes that are out without a fault; such modes come last
  Unit unit = Unit::node;
  Extent extent = Extent::none;
  EffectRule effect{};

  // Candidates come at `bound` times the hazard, and are thinned to the factor that holds.
  double idle_factor = 1;
  double bound = 1;
  Chance when_busy;
  Chance when_idle;
  double lemon_factor = 1;
  double mean_factor = 1;  // of lemons, as they are at the start, bad weeks and the drift
  double mean_drift = 1;   // over the job's work
  double spread = 0;
  double spreads_at_all = 0;        // in a whole rack
  double heat_factor = 1;           // of the job's first units, at work
  std::vector<Chance> heat_shares;  // idle and busy, for each of HeatPlan::points
  double fails_per_cycle = 0;
  double cutting_units = 0;  // of the network: those whose fault alone cuts a node of the job off
  double logged_rate = 0;    // of one node; above 0 if the mode is replayed

  // Of a cooling fault.
  double heats = 0;
  std::size_t first_point = 0;

  // Indexes into Model::outage_delays.
  std::uint32_t detect = 0;
  std::uint32_t diagnose = 0;
  std::uint32_t restart = 0;
  std::optional<std::uint32_t> duration;

  std::uint32_t first_rung = 0;  // index into Model::ladder
  Syndrome syndrome = Syndrome::none;
  bool localisable = true;  // C4D can name a node for it
  double window = 0;
  double slowdown = 1;
  double found = 1;

  std::string name;
  std::optional<Lifetime> lifetime;  // none if the mode is planned or switched off
  double age = 0;
  Delay repair;
  std::optional<BurstPlan> burst;
  std::optional<Timetable> schedule;

  [[nodiscard]] std::uint32_t units() const { return sites * units_per_site; }

  [[nodiscard]] bool memoryless() const { return lifetime && lifetime->memoryless(); }
  [[nodiscard]] bool loses_work() const { return !impairs && effect.reaction == Reaction::stops; }

  [[nodiscard]] bool takes_single_nodes() const { return level == Level::node && !impairs; }

  /// A log has the true times in repair, with any shortage that there was.
  [[nodiscard]] bool needs_parts() const { return on_record && logged_rate == 0; }
  /// One fault can strike several nodes that lie together.
  [[nodiscard]] bool strikes_neighbours() const {
    const bool close = unit != Unit::cluster || (burst && burst->adjacent);
    return !impairs && ((nodes_per_site > 1 && close) || spreads_at_all > 0);
  }

  [[nodiscard]] bool drains() const {
    return effect.reaction == Reaction::saves_and_stops || effect.straggles();
  }

  [[nodiscard]] std::uint32_t first_node_of(std::uint32_t number) const {
    return number / units_per_site * nodes_per_site;
  }

  /// Of a job that holds its first nodes.
  [[nodiscard]] double units_in_job(const Model& model) const;
};

/// The work, cut into pieces with a checkpoint on the file system after each but the last.
struct WorkPlan {
  /// Stands for "without end". Not infinity, which would give NaN when multiplied by 0.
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

struct Model {
  std::uint32_t nodes = 0;
  std::uint32_t job_nodes = 0;
  std::int64_t crews = 0;
  bool crews_triage = false;  // they serve the lowest rack or pod first, and not the oldest fault
  std::uint32_t gpus_per_node = 1;
  std::uint32_t nodes_per_rack = 1;
  std::vector<Mode> modes;
  std::vector<Delay> outage_delays;
  WorkPlan plan;
  std::optional<double> deadline;
  std::optional<double> min_goodput;
  double warmup = 0;
  std::optional<SteadyStart> steady_start;  // none if nothing is in progress at time 0
  std::string no_steady_state;              // why the cluster starts new, though none asked for it
  double horizon = 0;
  double usual_end = 0;  // few trajectories go on beyond it

  /// It has one of the mechanisms below, or a mode that is more than an independent crash.
  bool managed = false;
  std::optional<LemonPlan> lemons;
  std::optional<WeatherPlan> weather;
  std::optional<DriftPlan> drift;
  ReplayPlan replay;
  std::array<StagePlan, stage_count> stages;
  std::optional<Delay> relapse;
  std::optional<HoursPlan> repair_hours;
  std::optional<ShortagePlan> shortages;
  std::optional<RetirementPlan> retirement;
  PoolPlan pools;
  DomainPlan domains;
  std::vector<RungPlan> ladder;
  DiagnosisPlan diagnosis;
  Past past;
  ElasticPlan elastic;
  std::optional<PowerPlan> power;
  std::optional<HeatPlan> heat;
  std::optional<CostSpec> cost;
  std::shared_ptr<const FabricPlan> fabric;
  bool solve_fabric_in_full = false;  // for tests of the fast way
  double healthy_fabric_pace = 1;
  bool work_includes_fabric = false;  // its step time was measured on the healthy fabric

  std::vector<TierPlan> tiers;       // the fastest first, and the file system last
  double piece = WorkPlan::endless;  // the work between two checkpoints of the first
  double steady_pace = 1;
  bool faults_slow_job = false;
  bool pace_varies = false;  // by those, or as a network is routed anew
  double drain_cost = 0;
  double checkpoints_kept = WorkPlan::endless;
  IntervalChoice interval_choice;

  Obstacle obstacle = Obstacle::none;

  /// Above 1 only with an obstacle. The horizon is then so many times as long as what is sampled.
  double stretch = 1;
  bool outlives_job = false;  // the fleet is followed to the horizon, though the job cannot run

  TimeGrid availability_grid;

  bool has_prior = false;  // trajectories are sampled under draws of it, and not under this model
  bool sizes_are_drawn = false;  // from it: the work, the past or the count of nodes

  [[nodiscard]] double sampled_until() const { return horizon / stretch; }

  /// The time that an hour of work takes while no fault slows the job.
  [[nodiscard]] double sound_pace() const { return steady_pace * healthy_fabric_pace; }

  /// Events in an hour that bad weeks, shortages and the drift bring, beside any fault.
  [[nodiscard]] double spell_rate() const;
};

/// Throws InputError if a trajectory would have too many events.
Model resolve(const Scenario& scenario);

/// Model::no_steady_state, at a small part of the cost of resolve().
std::string why_no_steady_state(const Scenario& scenario);

}  // namespace faultline
