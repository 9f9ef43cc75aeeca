#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "faultline/stats/histogram.hpp"
#include "faultline/stats/moments.hpp"

namespace faultline {

/// What is kept of one measure.
struct Column {
  Moments moments;
  std::optional<Histogram> histogram;

  /// NaN stands for a trajectory that the measure does not apply to, and is left out.
  void add(std::span<const double> values, std::uint64_t first_trajectory);
};

/// All that is known of a set of trajectories, in memory that does not depend on their number.
/// The same set gives the same tally, however it was split up and merged.
struct Tally {
  std::uint64_t trajectories = 0;
  std::vector<Column> columns;
  std::vector<std::int64_t> counters;

  /// Throws if the two differ in shape.
  void merge(const Tally& other);

  /// Of the same shape, with no trajectories.
  [[nodiscard]] Tally emptied() const;

  [[nodiscard]] std::string to_bytes() const;

  /// Throws if the bytes are damaged.
  static Tally from_bytes(std::string_view bytes);
};

}  // namespace faultline
