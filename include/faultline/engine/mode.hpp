#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "faultline/engine/mechanisms.hpp"
#include "faultline/random/lifetime.hpp"

namespace faultline {

/// The size of what a fault takes out of service. A GPU fault takes its node. No mode has the
/// level `network`, which marks a healthy node that the fabric has cut off, so it is not counted.
enum class Level : std::uint8_t { node, rack, pod, cluster, network };
inline constexpr std::size_t level_count = 4;

struct Model;

/// One failure mode, resolved for sampling. Times are in hours.
struct Mode {
  // Where it strikes. A site is the node, rack, pod or cluster that a unit is or lies in.
  std::uint32_t sites = 1;
  std::uint32_t units_per_site = 1;
  std::uint32_t nodes_per_site = 1;
  std::uint32_t nodes_taken = 1;  // by one fault: all of the site's, but only one in a burst
  Level level = Level::node;
  bool of_job = false;      // unit = "job"; such a mode has no site
  bool repaired = false;    // a fault sends its unit to repair
  bool staged = false;      // that repair goes through the stages
  bool of_network = false;  // such a mode has no site either
  bool impairs = false;     // a fault of the network or the cooling, which takes no node itself
  bool on_record = false;   // a fault takes one node, and counts toward that node's retirement
  Unit per = Unit::job;     // for a mode of the job: each of its nodes or GPUs may add to its rate
  bool follows_bad_weeks = false;
  bool drifts = false;
  bool keeps_hours = false;  // its units come back only in repair.hours
  bool reported = true;      // false for nodes that are out without a fault; such modes come last
  Unit unit = Unit::node;
  BlastRadius blast_radius = BlastRadius::none;
  EffectRule effect{};

  // How often it strikes. Candidates come at `bound` times the hazard, and are thinned to the
  // factor that holds for their unit at that time.
  double idle_factor = 1;
  double bound = 1;
  Chance when_busy;
  Chance when_idle;
  double lemon_factor = 1;
  double spread = 0;
  double spreads_at_all = 0;        // the chance that a fault spreads to any node of its rack
  std::vector<Chance> heat_shares;  // idle and busy, for each of HeatPlan::points
  double fails_per_cycle = 0;       // the chance that one thermal cycle breaks one unit
  double logged_rate = 0;           // faults of one node in an hour, if the mode replays a log

  // Averages for `[job]`, which only estimates use.
  double mean_factor = 1;    // of lemons as they are at the start, bad weeks and the drift
  double mean_drift = 1;     // over the job's work
  double heat_factor = 1;    // of the job's first units while they compute
  double cutting_units = 0;  // network units whose fault alone cuts a node of the job off

  // What a cooling fault does.
  double heats = 0;             // degrees that it adds to the inlet
  std::size_t first_point = 0;  // index into HeatPlan::points

  // What a job does about it. Every job lays out JobModel::outage_delays and JobModel::ladder
  // alike, so these indexes serve them all.
  std::uint32_t detect = 0;
  std::uint32_t diagnose = 0;
  std::uint32_t restart = 0;
  std::optional<std::uint32_t> duration;
  std::uint32_t first_rung = 0;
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
  [[nodiscard]] bool has_plain_repair() const {
    return !staged && logged_rate == 0 && !(burst && burst->together);
  }
  [[nodiscard]] bool loses_work() const { return !impairs && effect.reaction == Reaction::stops; }
  [[nodiscard]] bool takes_single_nodes() const { return level == Level::node && !impairs; }
  [[nodiscard]] bool of_cooling() const { return impairs && !of_network; }

  /// A replayed log has the true times in repair, which include any shortage of parts.
  [[nodiscard]] bool needs_parts() const { return on_record && logged_rate == 0; }

  /// One fault can strike several nodes that lie together.
  [[nodiscard]] bool strikes_neighbours() const {
    const bool close = unit != Unit::cluster || (burst && burst->adjacent);
    return !impairs && ((nodes_per_site > 1 && close) || spreads_at_all > 0);
  }

  /// A job saves its work before it stops for such a fault.
  [[nodiscard]] bool drains() const {
    return effect.reaction == Reaction::saves_and_stops || effect.straggles();
  }

  [[nodiscard]] std::uint32_t first_node_of(std::uint32_t number) const {
    return number / units_per_site * nodes_per_site;
  }

  /// The units that `[job]` has while it holds the nodes that it started on.
  [[nodiscard]] double units_in_job(const Model& model) const;
};

}  // namespace faultline
