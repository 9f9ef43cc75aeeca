#include "faultline/measures/results.hpp"

#include <cmath>

#include "faultline/measures/bounds.hpp"
#include "faultline/measures/checkpoints.hpp"
#include "faultline/stats/order_statistics.hpp"

namespace faultline {
namespace {

std::uint64_t count_of_ones(const Column& flags) {
  return static_cast<std::uint64_t>(flags.moments.sum());
}

Estimate scaled(const Estimate& estimate, double scale) {
  return {scale * estimate.value, scale * estimate.standard_error, scale * estimate.low,
          scale * estimate.high};
}

/// A quantile's interval ends at values that were seen, so only rounding needs undoing.
Estimate quantile_of(const Measure& measure, const OrderStatistics& sorted, double level) {
  return bounds_of(measure.quantity).clamp(scaled(sorted.quantile(level), measure.scale));
}

Spread spread_of(const Measure& measure, const Column& column) {
  const double scale = measure.scale;
  const double most = bounds_of(measure.quantity).most;
  const OrderStatistics sorted(column.histogram.value());
  Spread spread{scale * std::sqrt(column.moments.variance()),
                std::min(scale * sorted.least(), most),
                std::min(scale * sorted.greatest(), most),
                {}};
  for (std::size_t i = 0; i < summary_quantiles.size(); ++i) {
    spread.quantiles[i] = quantile_of(measure, sorted, summary_quantiles[i].level);
  }
  return spread;
}

MeasureSummary summarise(const Model& model, const Measure& measure, const Tally& tally,
                         std::size_t index) {
  const Column& column = tally.columns[index];
  MeasureSummary summary{measure.group, measure.name, column.moments.count(), {}, {}};
  if (summary.count == 0) return summary;
  summary.mean =
      within(bounds_of(measure, model), measure.quantity, estimate_of(measure, tally, index));
  if (measure.report == Report::distribution) summary.spread = spread_of(measure, column);
  return summary;
}

/// Every percent, and powers of ten in the tails.
std::vector<double> table_levels() {
  std::vector<double> levels{1e-6, 1e-5, 1e-4, 1e-3};
  for (int percent = 1; percent < 100; ++percent) levels.push_back(percent / 100.0);
  levels.insert(levels.end(), {0.999, 0.9999, 0.99999, 0.999999});
  return levels;
}

}  // namespace

Estimate estimate_of(const Measure& measure, const Column& column) {
  if (measure.estimator) return measure.estimator(column);
  return measure.report == Report::probability
             ? estimate_probability(count_of_ones(column), column.moments.count())
             : scaled(estimate_mean(column.moments), measure.scale);
}

Estimate estimate_of(const Measure& measure, const Tally& tally, std::size_t column) {
  const Estimate estimate = estimate_of(measure, tally.columns[column]);
  return measure.safeguard ? measure.safeguard(estimate, tally) : estimate;
}

Summary summarise(const Model& model, const Measures& measures, const Tally& tally) {
  Summary summary;
  summary.trajectories = tally.trajectories;
  summary.checkpoints = checkpoints_of(model);
  if (model.job.plan.has_work()) {
    summary.censored =
        tally.trajectories - count_of_ones(tally.columns[column_of(measures, "completed")]);
  }
  for (std::size_t i = 0; i < measures.size(); ++i) {
    if (measures[i].report == Report::curve_only) continue;
    summary.measures.push_back(summarise(model, measures[i], tally, i));
  }
  return summary;
}

DistributionTable tabulate(const Measure& measure, const Column& column) {
  constexpr int most_bins = 256;
  const OrderStatistics sorted(column.histogram.value());
  DistributionTable table;
  const bool whole = measure.quantity == Quantity::count;
  table.edges = sorted.edges(sorted.least(), sorted.greatest(), most_bins, whole ? 1 : 0);
  if (whole && sorted.least() == 0) table.edges.insert(table.edges.begin(), -table.edges[1]);
  std::uint64_t below = 0;
  for (std::size_t i = 1; i < table.edges.size(); ++i) {
    table.counts.push_back(sorted.count_up_to(table.edges[i]) - below);
    below += table.counts.back();
  }
  for (double& edge : table.edges) edge *= measure.scale;
  table.levels = table_levels();
  for (const double level : table.levels) {
    table.quantiles.push_back(quantile_of(measure, sorted, level));
    table.examples.push_back(sorted.witness(level));
  }
  return table;
}

}  // namespace faultline
