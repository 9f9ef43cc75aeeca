#pragma once

#include <map>
#include <optional>
#include <string>

#include "faultline/core/input_error.hpp"

namespace faultline {

/// A number, or a duration in hours.
struct Amount {
  double value = 0;
  bool is_time = false;
};

/// The ends of a range, its 2.5% and 97.5% points, lie this many standard deviations from its
/// middle.
inline constexpr double range_end = 1.959963984540054;

/// A range from 0 is half-normal, and its upper end is this many times its scale.
inline constexpr double half_normal_range_end = 2.241402727604947;

/// The uncertainty of one key. It has either `events`, or `low` and `high`.
struct PriorSpec {
  std::string key;
  std::optional<double> events;
  std::optional<Amount> low;
  std::optional<Amount> high;
  Origin origin;

  /// The range's correlation with each source of error that it shares with other ranges.
  std::map<std::string, double> shared{};

  /// Whether the workload supplied this prior. It does so on every load, so the prior is not
  /// printed.
  bool derived = false;
};

}  // namespace faultline
