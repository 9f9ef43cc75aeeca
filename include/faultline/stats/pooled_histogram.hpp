#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "faultline/core/bytes.hpp"
#include "faultline/core/pooled_values.hpp"
#include "faultline/stats/moments.hpp"

namespace faultline {

/// One occupied bin of a trajectory's pooled values.
struct WeightedBin {
  LogBins::Index index;
  std::uint64_t weight;
};

/// The pooled values of many trajectories. The values of one trajectory are not independent, so
/// the bins are kept for each batch of trajectories, and errors come from how the batches differ.
/// Trajectory i is in batch i modulo `batch_count`, however the trajectories are split up.
class PooledHistogram {
 public:
  static constexpr std::size_t batch_count = 32;

  /// Adds the values of one trajectory, which has at least one.
  void add(std::uint64_t trajectory, const PooledValues::Totals& totals,
           std::span<const WeightedBin> bins);
  void merge(const PooledHistogram& other);

  [[nodiscard]] std::uint64_t values() const { return values_; }
  [[nodiscard]] std::uint64_t weight() const { return weight_; }
  [[nodiscard]] double least() const { return least_; }
  [[nodiscard]] double greatest() const { return greatest_; }

  /// The sum of weight times the value squared, with one term for each trajectory.
  [[nodiscard]] const Moments& squares() const { return squares_; }

  [[nodiscard]] std::span<const LogBins> batches() const { return batches_; }

  void write(ByteWriter& out) const;

  /// Throws std::runtime_error if no values could have given the bytes.
  static PooledHistogram read(ByteReader& in);

 private:
  void add_weight(std::uint64_t more);

  std::vector<LogBins> batches_ = std::vector<LogBins>(batch_count);
  Moments squares_;
  std::uint64_t values_ = 0;
  std::uint64_t weight_ = 0;
  double least_ = std::numeric_limits<double>::infinity();
  double greatest_ = 0;
};

}  // namespace faultline
