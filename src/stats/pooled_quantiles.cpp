#include "faultline/stats/pooled_quantiles.hpp"

#include <algorithm>
#include <cmath>

#include "faultline/stats/intervals.hpp"

namespace faultline {

PooledQuantiles::PooledQuantiles(const PooledHistogram& histogram)
    : values_(histogram.values()), least_(histogram.least()), greatest_(histogram.greatest()) {
  struct Batch {
    const LogBins* bins;
    std::uint64_t weight = 0;
    std::uint64_t up_to = 0;
  };
  std::vector<Batch> batches;
  LogBins all;
  for (const LogBins& bins : histogram.batches()) {
    Batch batch{.bins = &bins};
    bins.for_each([&](LogBins::Index index, std::uint64_t weight) {
      all[index] += weight;
      batch.weight += weight;
    });
    if (batch.weight > 0) batches.push_back(batch);
  }
  const auto count = static_cast<double>(batches.size());
  if (batches.size() > 1) student_ = student_95(count - 1);

  // The share of the weight up to an edge is a ratio of sums over the batches.
  const auto whole = static_cast<double>(histogram.weight());
  std::uint64_t up_to = 0;
  all.for_each([&](LogBins::Index index, std::uint64_t weight) {
    up_to += weight;
    const double share = static_cast<double>(up_to) / whole;
    double squares = 0;
    for (Batch& batch : batches) {
      batch.up_to += batch.bins->weight(index);
      const double residual =
          static_cast<double>(batch.up_to) - share * static_cast<double>(batch.weight);
      squares += residual * residual;
    }
    bins_.push_back({.index = index,
                     .up_to = up_to,
                     .error = std::sqrt(squares * count / (count - 1)) / whole});
  });
}

Estimate PooledQuantiles::quantile(double level) const {
  const Bracket own = at_level(level);
  if (std::isnan(student_)) return {.value = own.guess};
  // At an edge with no weight beyond it the error is 0, so take the larger of the bin's two.
  const double error = std::max(bins_[own.bin].error, own.bin > 0 ? bins_[own.bin - 1].error : 0);
  const double margin = student_ * error;
  // Batches of a few values may agree by chance. Even independent values need so many for a bound.
  const Ranks ranks = enclosing_ranks(values_, level);
  const Bracket below = at_level(level - margin);
  const double low = level > margin && ranks.low >= 1 ? below.low : 0;
  if (level + margin > 1 || ranks.high > values_) return {.value = own.guess, .low = low};
  const Bracket above = at_level(level + margin);
  return {.value = own.guess,
          .standard_error = (above.guess - below.guess) / (2 * student_),
          .low = low,
          .high = above.high};
}

PooledQuantiles::Bracket PooledQuantiles::at_level(double level) const {
  // The factor undoes rounding, as in 0.07 * 100 = 7.000000000000001.
  const double wanted = level * static_cast<double>(bins_.back().up_to) * (1 - 0x1p-46);
  const auto found = std::partition_point(bins_.begin(), bins_.end() - 1, [&](const Bin& bin) {
    return static_cast<double>(bin.up_to) < wanted;
  });
  const double before = found == bins_.begin() ? 0 : static_cast<double>((found - 1)->up_to);
  const double part = (wanted - before) / (static_cast<double>(found->up_to) - before);
  const double low = std::clamp(LogBins::lower_edge(found->index), least_, greatest_);
  const double high = std::clamp(LogBins::upper_edge(found->index), least_, greatest_);
  return {.bin = static_cast<std::size_t>(found - bins_.begin()),
          .low = low,
          .guess = std::clamp(low + part * (high - low), low, high),
          .high = high};
}

std::vector<double> PooledQuantiles::edges(std::size_t most_bins) const {
  const bool has_zeros = bins_.front().index == 0;
  std::vector<double> edges;
  if (has_zeros) edges = {0, 0};
  if (bins_.back().index == 0) return edges;
  const std::size_t below = bins_[has_zeros ? 1 : 0].index - 1U;
  const std::size_t last = bins_.back().index;
  std::size_t step = 1;
  while ((last + step - 1) / step - below / step > most_bins) step *= 2;
  for (std::size_t index = below / step * step; index < last + step; index += step) {
    if (index == 0 && has_zeros) continue;
    edges.push_back(LogBins::upper_edge(static_cast<LogBins::Index>(index)));
  }
  return edges;
}

std::uint64_t PooledQuantiles::weight_up_to(double edge) const {
  const auto beyond = std::partition_point(bins_.begin(), bins_.end(), [&](const Bin& bin) {
    return LogBins::upper_edge(bin.index) <= edge;
  });
  return beyond == bins_.begin() ? 0 : (beyond - 1)->up_to;
}

}  // namespace faultline
