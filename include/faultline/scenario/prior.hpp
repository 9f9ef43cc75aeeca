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

/// The ends of a range are its 2.5% and 97.5% points, so many standard deviations from its middle.
inline constexpr double range_end = 1.959963984540054;

/// The same for a range from 0, which is half-normal.
inline constexpr double half_normal_range_end = 2.241402727604947;

/// What the value of one key may be. It has either `events`, or `low` and `high`.
struct PriorSpec {
  std::string key;
  std::optional<double> events;
  std::optional<Amount> low;
  std::optional<Amount> high;
  Origin origin;

  /// The correlation of a range with each cause of error that it shares with other ranges.
  std::map<std::string, double> shared{};

  /// The workload gave this prior, and gives it again, so it is not printed.
  bool derived = false;
};

}  // namespace faultline
