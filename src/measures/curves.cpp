#include <map>

#include "faultline/measures/dates.hpp"
#include "faultline/measures/results.hpp"
#include "faultline/stats/order_statistics.hpp"

namespace faultline {
namespace {

/// For each time, the number of trajectories that a curve counts.
using Counts = std::map<double, std::uint64_t>;

/// The number of values up to each of a set of times that is dense in the body of the
/// distribution and reaches through its tail.
Counts cumulative_counts(const Column& column, bool from_zero, double horizon) {
  const OrderStatistics sorted(column.histogram.value());
  Counts counts{{0.0, sorted.count_up_to(0)}, {horizon, sorted.count()}};
  if (sorted.count() == 0) return counts;
  const double from = from_zero ? 0 : sorted.least();
  for (const double to : {sorted.quantile(0.99).value, sorted.greatest()}) {
    for (const double time : sorted.edges(from, to, 256)) {
      if (time < horizon) counts[time] = sorted.count_up_to(time);
    }
  }
  return counts;
}

Curve with_points(Curve curve, const Counts& counts, std::uint64_t trajectories) {
  for (const auto& [time, count] : counts) {
    curve.times.push_back(time);
    curve.probabilities.push_back(estimate_probability(count, trajectories));
  }
  return curve;
}

Counts served_counts(const Model& model, const Measures& measures, const Tally& tally) {
  Counts counts = cumulative_counts(tally.columns[column_of(measures, served_at)], false,
                                    model.past.elapsed + model.horizon);
  if (model.job.deadline) {
    // The deadline is tested with a tolerance for rounding and bin edges are not, so drop the edges
    // within that tolerance.
    counts.erase(counts.lower_bound(*model.job.deadline),
                 counts.upper_bound(*model.job.deadline * (1 + slack)));
    const bool weighted = measures[column_of(measures, "miss_probability")].second_pass != nullptr;
    const Column& misses =
        tally
            .columns[column_of(measures, weighted ? "plain_miss_probability" : "miss_probability")];
    counts[*model.job.deadline] =
        tally.trajectories - static_cast<std::uint64_t>(misses.moments.sum());
  }
  return counts;
}

Counts uninterrupted_counts(const Model& model, const Measures& measures, const Tally& tally) {
  Counts counts = cumulative_counts(tally.columns[column_of(measures, "first_interruption")], true,
                                    model.horizon);
  for (auto& [time, count] : counts) count = tally.trajectories - count;
  return counts;
}

Counts available_counts(const Model& model, const Tally& tally) {
  Counts counts;
  std::int64_t in_outage = 0;
  for (std::size_t i = 0; i < tally.counters.size(); ++i) {
    in_outage += tally.counters[i];
    counts[model.job.availability_grid.times()[i]] =
        tally.trajectories - static_cast<std::uint64_t>(in_outage);
  }
  return counts;
}

}  // namespace

std::vector<Curve> curves_of(const Model& model, const Measures& measures, const Tally& tally) {
  if (!find_column(measures, "first_interruption")) return {};
  const char* since = model.past.elapsed > 0 ? "time since today" : "time since the job started";
  std::vector<Curve> curves{
      with_points({.name = "reliability",
                   .long_name = "R(t): probability of no interruption up to t",
                   .axis = "reliability_time",
                   .axis_long_name = since},
                  uninterrupted_counts(model, measures, tally), tally.trajectories),
      with_points(
          {.name = "availability",
           .long_name =
               "A(t): probability that the job is computing, checkpointing or finished at t",
           .axis = "availability_time",
           .axis_long_name = since},
          available_counts(model, tally), tally.trajectories),
  };
  if (model.job.plan.has_work()) {
    curves.push_back(with_points(
        {.name = "service_reliability",
         .long_name = "probability of finishing by the deadline with the minimum goodput",
         .axis = "deadline",
         .axis_long_name = "deadline"},
        served_counts(model, measures, tally), tally.trajectories));
  }
  return curves;
}

}  // namespace faultline
