#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "faultline/core/date.hpp"
#include "faultline/stats/estimate.hpp"

namespace faultline {

struct SummaryQuantile {
  std::string_view name;
  double level;
};

/// The quantiles of a distribution, in the order in which results show them.
inline constexpr std::array<SummaryQuantile, 7> ascending_quantiles{{{"p01", 0.01},
                                                                     {"p05", 0.05},
                                                                     {"p10", 0.1},
                                                                     {"p50", 0.5},
                                                                     {"p90", 0.9},
                                                                     {"p95", 0.95},
                                                                     {"p99", 0.99}}};

/// The same in the order of Spread::quantiles, whose places programs and stored studies rely on.
inline constexpr std::array<SummaryQuantile, 7> summary_quantiles{{{"p01", 0.01},
                                                                   {"p10", 0.1},
                                                                   {"p50", 0.5},
                                                                   {"p90", 0.9},
                                                                   {"p99", 0.99},
                                                                   {"p05", 0.05},
                                                                   {"p95", 0.95}}};

/// How the values of a measure are distributed.
struct Spread {
  double sd = undefined;
  double min = undefined;
  double max = undefined;
  std::array<Estimate, summary_quantiles.size()> quantiles{};

  /// `name` is as in "p95". A result of an earlier release may lack p05 and p95, which are then
  /// undefined.
  [[nodiscard]] Estimate quantile(std::string_view name) const;
};

struct MeasureSummary {
  std::string group;  // such as "time" or "jobs.small"; it is empty at the top level
  std::string name;
  std::uint64_t count = 0;  // trajectories that it applies to; with none, the rest is undefined
  Estimate mean{};
  std::optional<Spread> spread{};

  /// The parts of `group`, which cannot be split at its dots, as a user's name may have some.
  std::vector<std::string> group_parts{};
  std::uint64_t pooled_values = 0;  // of all trajectories, if the measure pools values

  [[nodiscard]] std::string path() const { return group.empty() ? name : group + "." + name; }
};

/// How often one tier of checkpoints is written.
struct CheckpointSummary {
  std::string tier;
  std::string rule;             // "interval", "continuous" or "none"
  double interval = undefined;  // after rounding, if that is the rule
  bool optimal = false;         // the engine chose it
};

/// The time from the job's start by which it is done with some chance.
struct DateSummary {
  double confidence = 0;
  Estimate time{};  // undefined if the job is done less often than that
};

/// The headline numbers of a run. Times are in hours.
struct Summary {
  std::string title;
  std::uint64_t trajectories = 0;
  bool complete = true;
  std::uint64_t censored = 0;  // trajectories in which the job had not finished by the horizon
  std::uint64_t seed = 0;
  std::vector<MeasureSummary> measures;
  std::vector<std::string> warnings;
  std::vector<CheckpointSummary> checkpoints{};  // the fastest first; older files have none
  std::string currency{};
  std::optional<Date> start{};
  std::vector<DateSummary> dates{};  // only for a job with a start and work

  /// These throw std::out_of_range if there is no such measure. A path is a name with its groups,
  /// as in "goodput", "time.lost" or "jobs.small.queue_time".
  [[nodiscard]] const MeasureSummary& at(std::string_view path) const;
  [[nodiscard]] const MeasureSummary& at(std::string_view group, std::string_view name) const;

  /// Returns null if there is no such measure. Some exist only where their mechanism does.
  [[nodiscard]] const MeasureSummary* find(std::string_view path) const;

  /// The measures directly in a group, without those of the groups inside it.
  [[nodiscard]] std::vector<MeasureSummary> group(std::string_view name) const;
};

std::string to_json(const Summary& summary);
std::string to_json(const std::vector<CheckpointSummary>& checkpoints);
std::string to_json(const std::vector<DateSummary>& dates, const std::optional<Date>& start);

/// Throws std::runtime_error if `json` is not what to_json wrote.
Summary summary_from_json(std::string_view json);

}  // namespace faultline
