#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "faultline/stats/histogram.hpp"
#include "faultline/stats/moments.hpp"
#include "faultline/stats/pooled_histogram.hpp"
#include "faultline/stats/row_details.hpp"

namespace faultline {

/// What is kept of one measure.
struct Column {
  Moments moments{};  // of the trajectories' values, which for a ratio are its numerators
  std::optional<Histogram> histogram{};        // of the same values, for their quantiles
  std::optional<Denominators> denominators{};  // if the measure is a ratio of sums
  std::optional<PooledHistogram> pooled{};     // if it pools values; their mean is such a ratio

  /// For a column with no denominators. NaN stands for a trajectory that the measure does not
  /// apply to, and is left out.
  void add(std::span<const double> values, std::uint64_t first_trajectory);
};

/// All that is known of a set of trajectories, in memory that does not depend on their number.
/// The same set gives the same tally, however it was split up and merged.
struct Tally {
  std::uint64_t trajectories = 0;
  std::vector<Column> columns;
  std::vector<std::int64_t> counters;

  /// Adds a value of each column, and counts the trajectory.
  void add_row(std::uint64_t trajectory, std::span<const double> row, const RowDetails& details);

  /// Adds the values that consecutive trajectories give to one column, so that threads can share
  /// out the columns. `details` has an element for each value, or none if no column is a ratio.
  /// A ratio leaves out a trajectory that gives 0 / 0, as that says nothing of it.
  void add_to_column(std::size_t column, std::span<const double> values,
                     std::span<const RowDetails> details, std::uint64_t first_trajectory);

  /// Whether some column is a ratio, so that a row needs its details.
  [[nodiscard]] bool needs_details() const;

  /// Whether the two have the same kinds of columns, and as many counters.
  [[nodiscard]] bool has_shape_of(const Tally& other) const;

  /// Throws if the two differ in shape.
  void merge(const Tally& other);

  [[nodiscard]] std::string to_bytes() const;

  /// Throws if the bytes are damaged.
  static Tally from_bytes(std::string_view bytes);
};

}  // namespace faultline
