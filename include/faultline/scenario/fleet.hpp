#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "faultline/core/date.hpp"
#include "faultline/scenario/cost.hpp"
#include "faultline/scenario/random_time.hpp"

// The tables of a scenario that describe a real fleet. docs/model/fleet.md says what they do.
namespace faultline {

enum class Unit { gpu, node, rack, pod, cluster, job, nic, link, network_switch };

constexpr bool in_network(Unit unit) { return unit > Unit::job; }

struct LemonSpec {
  double fraction = 0;
  double factor = 1;
  std::optional<Duration> onset;
  double cure = 1;
};

struct BadWeekSpec {
  double factor = 1;
  Duration every{};
  Duration lasts{};
};

struct DriftSpec {
  double sigma = 0;
  Duration per = std::chrono::days(30);
  std::optional<Duration> reverts;
  std::optional<double> toward;
  double cap = 30;
};

/// A list of equally likely burst sizes, or the mean of a geometric size.
using BurstSpec = std::variant<std::vector<std::int64_t>, double>;

struct LoggedFault {
  Duration time{};  // from the start of the log
  std::int64_t node = 0;
  Duration repair{};
};

struct ReplaySpec {
  std::int64_t nodes = 0;
  Duration span{};
  bool together = false;
  std::optional<bool> neighbours{};
};

enum class Stage { automatic, manual, burn_in };
inline constexpr std::size_t stage_count = 3;

struct StageSpec {
  RandomTime time = Duration{};
  double chance = 1;
  std::int64_t crews = INT64_MAX;
  double miss = 0;
};

/// A period of the week, in hours from Monday 00:00. It includes both its ends.
struct WeekWindow {
  double opens = 0;
  double closes = 0;
};

struct WeeklyHours {
  std::vector<std::string> as_written;
  std::vector<WeekWindow> windows;  // sorted, disjoint and within one week
};

struct RepairSpec {
  static constexpr std::int64_t unlimited = INT64_MAX;
  std::int64_t crews = unlimited;
  std::array<std::optional<StageSpec>, stage_count> stages{};
  std::optional<RandomTime> relapse{};
  std::optional<double> factor{};
  std::optional<WeeklyHours> hours{};
  std::optional<double> time_zero{};  // in hours from Monday 00:00

  /// Returns how often a unit goes through the stages on average, as burn-in may send it back.
  [[nodiscard]] double mean_rounds() const;

  /// Returns the sum of `crews` and of each stage's crews, without those that are unlimited.
  [[nodiscard]] double limited_crews() const;
};

struct ShortageSpec {
  double share = 1;
  Duration every{};
  Duration lasts{};
};

struct RetirementSpec {
  std::optional<std::int64_t> faults;
  std::optional<Duration> window;
  std::optional<double> score;
  std::optional<Duration> forgive;
  std::optional<RandomTime> replace;
};

enum class Preference { longest_idle, cleanest };

struct SpareSpec {
  std::optional<std::int64_t> warm;
  std::int64_t cold = 0;
  RandomTime cold_delay = Duration{};
  std::int64_t borrowed = 0;
  RandomTime borrow_delay = Duration{};
  Preference prefer = Preference::longest_idle;
};

struct LocalitySpec {
  Unit unit = Unit::rack;
  std::int64_t nodes = 0;
  std::optional<std::int64_t> block{};
};

/// The table [today.learned]. It records updates that the scenario's values and prior already hold.
struct LessonSpec {
  std::vector<std::string> changes;
  std::vector<std::string> warnings;
  std::optional<Duration> unexplained;
  std::optional<std::string> past{};  // TodaySpec::checksum_of_past() when it learned
};

struct TodaySpec {
  Duration work_done{};
  Duration elapsed{};
  /// The number of nodes in repair, or their numbers. Without it, the steady state decides.
  std::optional<std::variant<std::int64_t, std::vector<std::int64_t>>> in_repair;
  std::optional<RandomTime> repair;
  std::optional<bool> bad_week;
  std::optional<double> steps_done{};
  std::optional<double> tokens_done{};
  std::optional<Duration> work_by_steps{};  // the steps or tokens as work, even above `elapsed`
  std::optional<Duration> paused{};
  std::optional<std::map<std::string, std::int64_t>> failures{};
  std::optional<std::int64_t> interruptions{};
  std::optional<double> slowdown{};
  std::optional<LessonSpec> learned{};
  std::optional<Date> date{};  // `elapsed` follows from it
  std::optional<std::int64_t> paid_nodes{};
  std::optional<std::int64_t> paid_crews{};
  std::optional<SpentSpec> spent{};
  std::optional<double> past_pace{};
  std::optional<double> past_tokens_per_second{};  // loading turns it into `past_pace`
  std::optional<double> past_tokens_per_step{};

  [[nodiscard]] Duration running_time() const { return elapsed - paused.value_or(Duration{}); }

  /// Returns a checksum of all the keys that a forecast learns from.
  [[nodiscard]] std::string checksum_of_past() const;

  /// Returns the number of nodes that `in_repair` states, or 0 without it.
  [[nodiscard]] std::int64_t nodes_in_repair() const;
};

}  // namespace faultline
