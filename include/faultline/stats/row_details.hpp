#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "faultline/core/pooled_values.hpp"
#include "faultline/stats/pooled_histogram.hpp"

namespace faultline {

/// A trajectory's row has one number for each column. This holds what else it gives: the
/// denominator of each ratio, and the occupied bins of each pooled measure. It is compact, as it
/// waits with the row until all earlier trajectories are done.
class RowDetails {
 public:
  void clear() {
    entries_.clear();
    bins_.clear();
  }

  void set_denominator(std::size_t column, double denominator) {
    entry(column).denominator = denominator;
  }

  /// The denominator is the weight of the values. The row must hold their sum.
  void set_pooled(std::size_t column, const PooledValues& values) {
    entry(column) = {.denominator = static_cast<double>(values.totals().weight),
                     .totals = values.totals(),
                     .first_bin = bins_.size(),
                     .bin_count = values.occupied().size()};
    for (const LogBins::Index index : values.occupied()) {
      bins_.push_back({.index = index, .weight = values.bins().weight(index)});
    }
  }

  [[nodiscard]] double denominator(std::size_t column) const {
    return entries_.at(column).denominator;
  }
  [[nodiscard]] const PooledValues::Totals& totals(std::size_t column) const {
    return entries_.at(column).totals;
  }
  [[nodiscard]] std::span<const WeightedBin> bins(std::size_t column) const {
    const Entry& own = entries_.at(column);
    return std::span(bins_).subspan(own.first_bin, own.bin_count);
  }

  /// The memory that a copy takes.
  [[nodiscard]] std::size_t bytes() const {
    return sizeof(*this) + entries_.size() * sizeof(Entry) + bins_.size() * sizeof(WeightedBin);
  }

 private:
  struct Entry {
    double denominator = 0;
    PooledValues::Totals totals{};
    std::size_t first_bin = 0;
    std::size_t bin_count = 0;
  };

  Entry& entry(std::size_t column) {
    if (column >= entries_.size()) entries_.resize(column + 1);
    return entries_[column];
  }

  std::vector<Entry> entries_;  // by column
  std::vector<WeightedBin> bins_;
};

}  // namespace faultline
