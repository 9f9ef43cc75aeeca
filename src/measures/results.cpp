#include "faultline/measures/results.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "faultline/measures/bounds.hpp"
#include "faultline/measures/checkpoints.hpp"
#include "faultline/stats/order_statistics.hpp"
#include "faultline/stats/pooled_quantiles.hpp"

namespace faultline {
namespace {

std::uint64_t count_of_ones(const Column& flags) {
  return static_cast<std::uint64_t>(flags.moments.sum());
}

Estimate scaled(const Estimate& estimate, double scale) {
  return {.value = scale * estimate.value,
          .standard_error = scale * estimate.standard_error,
          .low = scale * estimate.low,
          .high = scale * estimate.high};
}

/// The share of some things, such as jobs, that pass a test. If no trajectory had one that failed,
/// Student's interval has no width, so it is widened to what independent things would give.
Estimate share_of_things(const Column& column) {
  Estimate share = estimate_ratio(column.moments, column.denominators.value());
  const double things = column.denominators.value().moments().sum();
  if (!(things >= 1)) return share;
  const Estimate independent =
      estimate_probability(count_of_ones(column), static_cast<std::uint64_t>(things));
  share.low = std::min(share.low, independent.low);
  share.high = std::max(share.high, independent.high);
  return share;
}

/// A quantile's interval ends at values that were seen, so only rounding needs undoing.
Estimate quantile_of(const Measure& measure, const OrderStatistics& sorted, double level) {
  return bounds_of(measure.quantity).clamp(scaled(sorted.quantile(level), measure.scale));
}

Estimate quantile_of(const Measure& measure, const PooledQuantiles& sorted, double level) {
  Estimate quantile = scaled(sorted.quantile(level), measure.scale);
  if (measure.quantity == Quantity::count) {
    // A bin holds its upper edge, so rounding up finds the whole number in it.
    for (double* each : {&quantile.value, &quantile.low, &quantile.high}) *each = std::ceil(*each);
  }
  return bounds_of(measure.quantity).clamp(quantile);
}

/// The standard deviation of the values themselves, each with its weight.
double pooled_sd(const Column& column) {
  const PooledHistogram& pooled = column.pooled.value();
  if (pooled.least() == pooled.greatest()) return 0;
  const auto weight = static_cast<double>(pooled.weight());
  const double mean = column.moments.sum() / weight;
  return std::sqrt(std::max(0.0, pooled.squares().sum() / weight - mean * mean));
}

Spread spread_of(const Measure& measure, const Column& column) {
  const std::optional<PooledHistogram>& pooled = column.pooled;
  const double least = pooled ? pooled->least() : column.histogram.value().least().value;
  const double greatest = pooled ? pooled->greatest() : column.histogram.value().greatest().value;
  const double most = bounds_of(measure.quantity).most;
  Spread spread{
      .sd = measure.scale * (pooled ? pooled_sd(column) : std::sqrt(column.moments.variance())),
      .min = std::min(measure.scale * least, most),
      .max = std::min(measure.scale * greatest, most)};
  std::vector<double> levels;
  levels.reserve(summary_quantiles.size());
  for (const SummaryQuantile& each : summary_quantiles) levels.push_back(each.level);
  std::ranges::copy(quantiles_of(measure, column, levels), spread.quantiles.begin());
  return spread;
}

MeasureSummary summarise(const Model& model, const Measure& measure, const Tally& tally,
                         std::size_t index) {
  const Column& column = tally.columns[index];
  MeasureSummary summary{.group = fmt::to_string(fmt::join(measure.group, ".")),
                         .name = measure.name,
                         .count = column.moments.count(),
                         .group_parts = measure.group,
                         .pooled_values = column.pooled ? column.pooled->values() : 0};
  if (summary.count == 0) return summary;
  summary.mean =
      within(bounds_of(measure, model), measure.quantity, estimate_of(measure, tally, index));
  if (measure.report == Report::distribution) summary.spread = spread_of(measure, column);
  return summary;
}

/// Counts the values between each pair of the table's edges. The first bin takes all below it too.
template <class CountUpTo>
void count_bins(DistributionTable& table, CountUpTo count_up_to) {
  std::uint64_t below = 0;
  for (std::size_t i = 1; i < table.edges.size(); ++i) {
    table.counts.push_back(count_up_to(table.edges[i]) - below);
    below += table.counts.back();
  }
}

/// The levels are every percent, and powers of ten in the tails.
std::vector<double> table_levels() {
  std::vector<double> levels{1e-6, 1e-5, 1e-4, 1e-3};
  for (int percent = 1; percent < 100; ++percent) levels.push_back(percent / 100.0);
  levels.insert(levels.end(), {0.999, 0.9999, 0.99999, 0.999999});
  return levels;
}

}  // namespace

Estimate estimate_of(const Measure& measure, const Column& column) {
  if (measure.estimator) return measure.estimator(column);
  if (column.denominators) {
    return measure.report == Report::probability
               ? share_of_things(column)
               : scaled(estimate_ratio(column.moments, *column.denominators), measure.scale);
  }
  return measure.report == Report::probability
             ? estimate_probability(count_of_ones(column), column.moments.count())
             : scaled(estimate_mean(column.moments), measure.scale);
}

Estimate estimate_of(const Measure& measure, const Tally& tally, std::size_t column) {
  const Estimate estimate = estimate_of(measure, tally.columns[column]);
  return measure.safeguard ? measure.safeguard(estimate, tally) : estimate;
}

std::vector<Estimate> quantiles_of(const Measure& measure, const Column& column,
                                   std::span<const double> levels) {
  const auto read = [&](const auto& sorted) {
    std::vector<Estimate> quantiles;
    for (const double level : levels) quantiles.push_back(quantile_of(measure, sorted, level));
    return quantiles;
  };
  return column.pooled ? read(PooledQuantiles(*column.pooled))
                       : read(OrderStatistics(column.histogram.value()));
}

Summary summarise(const Model& model, const Measures& measures, const Tally& tally) {
  Summary summary;
  summary.trajectories = tally.trajectories;
  summary.checkpoints = checkpoints_of(model);
  if (const auto completed = find_column(measures, "completed");
      completed && model.job.plan.has_work()) {
    summary.censored = tally.trajectories - count_of_ones(tally.columns[*completed]);
  }
  for (std::size_t i = 0; i < measures.size(); ++i) {
    if (measures[i].report == Report::curve_only) continue;
    summary.measures.push_back(summarise(model, measures[i], tally, i));
  }
  return summary;
}

DistributionTable tabulate(const Measure& measure, const Column& column) {
  constexpr int most_bins = 256;
  DistributionTable table;
  table.levels = table_levels();
  table.quantiles = quantiles_of(measure, column, table.levels);
  if (column.pooled) {
    const PooledQuantiles sorted(*column.pooled);
    table.edges = sorted.edges(most_bins);
    count_bins(table, [&](double edge) { return sorted.weight_up_to(edge); });
  } else {
    const OrderStatistics sorted(column.histogram.value());
    const bool whole = measure.quantity == Quantity::count;
    table.edges = sorted.edges(sorted.least(), sorted.greatest(), most_bins, whole ? 1 : 0);
    if (whole && sorted.least() == 0) table.edges.insert(table.edges.begin(), -table.edges[1]);
    count_bins(table, [&](double edge) { return sorted.count_up_to(edge); });
    for (const double level : table.levels)
      table.examples.push_back(sorted.example_trajectory(level));
  }
  for (double& edge : table.edges) edge *= measure.scale;
  return table;
}

}  // namespace faultline
