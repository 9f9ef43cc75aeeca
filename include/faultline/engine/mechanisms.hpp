#pragma once

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "faultline/engine/thermal.hpp"
#include "faultline/random/distribution.hpp"
#include "faultline/scenario/scenario.hpp"

// The parts of a Model beyond independent crashes. Times are in hours.
namespace faultline {

struct BurstPlan {
  std::vector<std::uint32_t> sizes;  // each as likely as another; if none, the size is geometric
  double mean = 1;
  bool adjacent = false;
  bool together = false;  // its nodes share one time of repair
};

/// The schedule of a planned event. The mode's units take their turns in order.
struct Timetable {
  double first = 0;
  double between_turns = 0;
  bool at_any_hour = false;  // each turn comes at a random time of the day before it is due
};

struct LemonPlan {
  double fraction = 0;
  double onset_rate = 0;  // of one node
  double cure = 1;
};

struct BadWeekPlan {
  double factor = 1;
  double calm = 0;  // mean lengths of calm and bad periods
  double bad = 0;
  double bad_at_first = 0;  // the chance that the first period is a bad one

  [[nodiscard]] double bad_share() const { return bad / (calm + bad); }
};

/// The logarithm of a factor on the hazards. It is 0 up to time 0, and then a random walk, or an
/// Ornstein-Uhlenbeck process if it is pulled.
struct DriftPlan {
  double variance = 0;  // that the noise adds in an hour
  double pull = 0;      // per hour
  double centre = 0;    // toward which it is pulled
  double cap = 1;       // of the factor and of its inverse

  struct Normal {
    double mean;
    double deviation;
  };

  /// The distribution of the logarithm, `hours` after it had the value `from`.
  [[nodiscard]] Normal after(double hours, double from) const;
  [[nodiscard]] double factor_at(double logarithm) const;
  [[nodiscard]] double mean_factor_until(double time) const;

  /// The factor is piecewise constant, in steps of at most this many hours.
  [[nodiscard]] double longest_step() const;
};

struct LogEntry {
  double time;
  double repair;
  std::uint32_t node;
  std::uint32_t mode;
};

struct ReplayPlan {
  std::uint32_t nodes = 1;
  double span = 0;
  bool together = false;
  std::vector<LogEntry> entries;  // of all modes, in order of time
  std::uint32_t step = 0;         // nodes are rotated by a multiple of this; 0 if shuffled
};

struct StagePlan {
  Delay time;
  double chance = 0;  // 0 if the scenario has no such stage
  double miss = 0;
  std::int64_t crews = RepairSpec::unlimited;
};

/// The hours of the week in which units come back.
struct HoursPlan {
  std::vector<WeekWindow> windows;
  double longest_wait = 0;
  double mean_wait = 0;  // of a unit that is ready at a random time
};

struct ShortagePlan {
  double share = 1;
  double calm = 0;
  double lasts = 0;
};

struct RetirementPlan {
  std::uint32_t faults = 0;  // 0 for no such rule
  double window = 0;
  double score = 0;
  double forgiven_per_hour = 0;
  std::optional<Delay> replace;

  /// So many faults retire a node if they come close together.
  [[nodiscard]] double fewest_faults() const;

  /// A node's record is clean after this many hours without a fault, which may be infinite.
  [[nodiscard]] double memory() const;
};

struct PoolPlan {
  std::uint32_t warm = 0;
  std::uint32_t cold = 0;
  std::uint32_t borrowed = 0;
  Delay cold_delay;
  Delay borrow_delay;
  bool cleanest_first = false;
  bool takes_returns = false;       // a node back from repair steps in if it beats a slow spare
  bool borrows_while_cold = false;  // a loan is quicker than a cold spare
  bool lender_last = false;         // the job keeps out of the lender's racks while it can
};

/// A domain is the rack, pod or whole cluster within which a spare can step in.
struct DomainPlan {
  std::uint32_t size = 0;
  std::uint32_t job_nodes = 0;  // in each domain that the job is in
  bool local = false;           // not the whole cluster
  std::uint32_t segment = 0;    // with replica-local recovery: nodes that change domain together
};

/// The largest unit whose memory and disks a fault takes with it.
enum class BlastRadius : std::uint8_t { none, node, rack, pod, cluster };

struct TierPlan {
  Tier tier;
  double every = 0;  // in pieces; 0 if it is written only in a drain
  double cost = 0;
  double persist = 0;
  Delay load;
  BlastRadius survives = BlastRadius::cluster;
};

struct RungPlan {
  Rung rung;
  Delay time;
  double success = 1;

  /// Importance sampling sets this, to decide whether an attempt that ends at that time works.
  std::function<bool(double)> works{};
};

struct ElasticPlan {
  Elasticity policy = Elasticity::wait;
  std::uint32_t replicas = 1;
  std::uint32_t replica_nodes = 1;
  std::uint32_t min_replicas = 1;
  std::uint32_t grow_mode = 0;
  bool scattered = false;
  double grow_after = 0;
  Delay stall;
  bool keeps_sites = false;  // a replica takes its own nodes back

  // What a job that shrinks expects, when it decides whether to grow.
  double fault_rate = 0;  // at full width
  double restart = 0;

  [[nodiscard]] std::uint32_t replica_at(std::uint32_t seat) const {
    return scattered ? seat % replicas : seat / replica_nodes;
  }
};

struct PowerPlan {
  PowerSpec spec;
  OperatingPoint point;  // in the hottest of the job's first racks, which sets the pace of all
};

struct HeatPlan {
  std::size_t inlets = 1;
  std::vector<OperatingPoint> points;  // by inlet: first if all is well, then for each cooling mode
};

struct SyndromePlan {
  Delay detect;
  double localise = 0;
  double wrong_node = 0;
};

struct GroupPlan {
  std::uint32_t nodes = 1;
  std::uint32_t mode = 0;  // under which its innocent nodes are out
  Delay diagnose;
};

struct DiagnosisPlan {
  double wrong_node = 0;
  double no_node = 0;
  Delay relapse;
  Delay isolate;
  std::array<std::optional<SyndromePlan>, syndrome_count + 1>
      c4d;  // by Syndrome; none if it is off
  std::optional<GroupPlan> group;

  [[nodiscard]] bool can_err() const;
};

/// What has happened before the engine's time 0, if the scenario starts from `[today]`.
struct Past {
  double work = 0;
  double elapsed = 0;
  std::uint32_t nodes_in_repair = 0;
  std::vector<std::uint32_t> which_nodes;  // none if they are drawn at random
  std::uint32_t mode = 0;                  // under which they are out
  bool repair_is_stated = true;            // or else the steady start gives each a mode and a time
  // What was paid for during `elapsed`, if that is not what the model pays for from today.
  std::optional<double> paid_nodes{};
  std::optional<double> paid_crews{};
  std::optional<SpentSpec> spent{};
  double paused = 0;
};

}  // namespace faultline
