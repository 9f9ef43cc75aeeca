#pragma once

#include <array>
#include <cstdint>
#include <variant>

#include "faultline/scenario/random_time.hpp"

// The tables of a scenario that say how a job finds a fault and comes back from it.
namespace faultline {

struct RecoverySpec {
  RandomTime detect = Duration{};
  RandomTime diagnose = Duration{};
  RandomTime restart = Duration{};
};

enum class Tier { memory, disk, file_system };
inline constexpr std::size_t tier_count = 3;

/// Where a peer keeps a second copy of each node's part of a checkpoint.
enum class Copy { none, same_rack, same_pod, other_pod };

/// Stands for a checkpoint interval that the engine chooses.
struct Optimal {};

struct TierSpec {
  std::variant<Duration, Optimal> interval;
  Duration cost{};
  Duration persist{};
  RandomTime load = Duration{};
  double slowdown = 1;
  Copy copy = Copy::none;
  std::optional<double> write_gb_s;
  std::optional<double> read_gb_s;
};

enum class Rung { in_process, in_job, requeue, person };
inline constexpr std::size_t rung_count = 4;

struct RungSpec {
  RandomTime time = Duration{};
  double success = 1;
};

struct LadderSpec {
  std::array<std::optional<RungSpec>, rung_count> rungs;
};

enum class Elasticity { wait, shrink, replica_local };
enum class ReplicaPlacement { packed, scattered };

struct ElasticSpec {
  static constexpr const char* grow_mode = "grow";

  Elasticity policy = Elasticity::wait;
  std::optional<std::int64_t> replica_nodes;
  std::int64_t min_replicas = 1;
  Duration grow_after{};
  RandomTime stall = Duration{};
  double slowdown = 1;
  ReplicaPlacement placement = ReplicaPlacement::packed;
};

enum class Syndrome {
  communication_hang,
  non_communication_hang,
  slow_communication,
  slow_computation,
  none
};
inline constexpr std::size_t syndrome_count = 4;

struct SyndromeSpec {
  RandomTime detect = Duration{};
  double localise = 1;
  double wrong_node = 0;
};

struct C4dSpec {
  RandomTime isolate = Duration{};
  std::optional<Duration> false_alarm_every;
  std::array<std::optional<SyndromeSpec>, syndrome_count> syndromes;
};

struct GroupSpec {
  std::int64_t nodes = 1;
  RandomTime diagnose = Duration{};
  RandomTime hold = Duration{};
};

enum class Policy { manual, c4d };

struct DiagnosisSpec {
  static constexpr const char* false_alarm_mode = "false_alarm";

  Policy policy = Policy::manual;
  RandomTime timeout = Duration{std::chrono::minutes(10)};
  double wrong_node = 0;
  double no_node = 0;
  RandomTime relapse = Duration{std::chrono::minutes(10)};
  std::optional<Duration> false_alarm_every;
  std::optional<GroupSpec> group;
  std::optional<C4dSpec> c4d;

  /// Returns the mean time between false alarms under the chosen policy, if it has any.
  [[nodiscard]] std::optional<Duration> between_false_alarms() const;
};

}  // namespace faultline
