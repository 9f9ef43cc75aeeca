#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "faultline/engine/time_grid.hpp"
#include "faultline/random/lifetime.hpp"
#include "faultline/scenario/scenario.hpp"

// A scenario resolved into what sampling needs. It never changes, so all threads share one.
// Times are in hours.

namespace faultline {

/// Raise this with any change that gives a (scenario, seed, trajectory) other numbers, so that
/// trajectories of two samplers are never mixed in one result.
inline constexpr int sampler_version = 1;

/// What a fault takes out of service. A GPU takes its node.
enum class Level : std::uint8_t { node, rack, pod, cluster };
inline constexpr std::size_t level_count = 4;

/// A time that is drawn afresh whenever it is needed.
struct Delay {
  Distribution distribution;
  Purpose purpose;
};

struct Mode {
  // A site is the node, rack, pod or cluster that a unit is or lies in.
  std::uint32_t sites = 1;
  std::uint32_t units_per_site = 1;
  std::uint32_t nodes_per_site = 1;
  Level level = Level::node;
  bool of_job = false;  // unit = "job", whose site means nothing
  bool repaired = false;

  // Candidates come at `bound` times the hazard, and are thinned to the factor that holds.
  double idle_factor = 1;
  double bound = 1;
  Chance when_busy;
  Chance when_idle;

  // Indexes into Model::outage_delays.
  std::uint32_t detect = 0;
  std::uint32_t diagnose = 0;
  std::uint32_t restart = 0;

  std::string name;
  std::optional<Lifetime> lifetime;  // none if the mode is switched off
  double age = 0;
  Delay repair{Constant{}, Purpose("")};

  [[nodiscard]] std::uint32_t units() const { return sites * units_per_site; }

  /// The units of a job that holds the first `job_nodes` nodes.
  [[nodiscard]] double units_in_job(std::uint32_t job_nodes) const;
};

/// The work, cut into pieces with a checkpoint after each but the last.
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
  std::vector<Mode> modes;
  std::vector<Delay> outage_delays;
  WorkPlan plan;
  std::optional<double> deadline;
  std::optional<double> min_goodput;
  double warmup = 0;
  double horizon = 0;

  Obstacle obstacle = Obstacle::none;

  /// Above 1 only with an obstacle. The horizon is then so many times as long as what is sampled.
  double stretch = 1;

  TimeGrid availability_grid;

  [[nodiscard]] double sampled_until() const { return horizon / stretch; }
};

/// Throws InputError if a trajectory would have too many events.
Model resolve(const Scenario& scenario);

}  // namespace faultline
