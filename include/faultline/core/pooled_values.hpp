#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "faultline/core/log_bins.hpp"

namespace faultline {

/// The many values that one trajectory gives of a measure, such as the queue times of its jobs.
/// Memory follows the range of the values, and not their number.
class PooledValues {
 public:
  struct Totals {
    std::uint64_t count = 0;
    std::uint64_t weight = 0;
    double sum = 0;      // of weight times value
    double squares = 0;  // of weight times the value squared
    double least = std::numeric_limits<double>::infinity();
    double greatest = 0;
  };

  /// Weights are whole numbers, such as a job's GPUs, so that bins merge without rounding.
  /// Throws std::domain_error if the value is negative, NaN or above 2^63.
  void add(double value, std::uint32_t weight = 1) {
    if (!(value >= 0 && value <= LogBins::largest_value)) [[unlikely]] {
      refuse(value);
    }
    if (weight == 0) return;
    value += 0.0;  // turns a negative zero into a positive one
    const LogBins::Index index = LogBins::index_of(value);
    std::uint64_t& held = bins_[index];
    if (held == 0) occupied_.push_back(index);
    held += weight;
    ++totals_.count;
    totals_.weight += weight;
    totals_.sum += weight * value;
    totals_.squares += weight * value * value;
    totals_.least = std::min(totals_.least, value);
    totals_.greatest = std::max(totals_.greatest, value);
  }

  /// Adds all values of `other`, as when a team's jobs are those of several streams.
  void add(const PooledValues& other);

  /// Keeps the memory for the next trajectory, and takes time only for the bins that were used.
  void clear();

  [[nodiscard]] const Totals& totals() const { return totals_; }
  [[nodiscard]] const LogBins& bins() const { return bins_; }

  /// The bins that have weight, in the order in which they were first used.
  [[nodiscard]] std::span<const LogBins::Index> occupied() const { return occupied_; }

 private:
  [[noreturn]] static void refuse(double value);

  Totals totals_;
  LogBins bins_;
  std::vector<LogBins::Index> occupied_;
};

}  // namespace faultline
