#include <algorithm>

#include "faultline/engine/rare.hpp"
#include "faultline/stats/intervals.hpp"
#include "measures/measure_list.hpp"

namespace faultline {
namespace {

Estimate weighted_chance(const Column& column) {
  const Moments& moments = column.moments;
  Estimate chance = estimate_mean(moments);
  if (moments.count() > 0 && !(chance.standard_error > 0)) {
    // What was never seen may yet happen, and with the greatest weight.
    const double unseen = estimate_probability(0, moments.count()).high / plain_share;
    chance = {chance.value, 0, chance.value - unseen, chance.value + unseen};
  }
  for (double* end : {&chance.value, &chance.low, &chance.high}) *end = std::clamp(*end, 0.0, 1.0);
  return chance;
}

/// Kish's effective sample size: the square of the sum over the sum of the squares.
Estimate effective_count(const Column& column) {
  const Moments& moments = column.moments;
  const auto count = static_cast<double>(moments.count());
  const double sum = moments.sum();
  if (sum == 0) return {0};
  const double scatter = count > 1 ? moments.variance() * (count - 1) : 0;
  return {sum * sum / (scatter + sum * sum / count)};
}

}  // namespace

/// Makes the miss a weighted one, and adds the plain one and the effective sample size.
void add_rare_measures(MeasureList& list) {
  if (list.scenario == nullptr || !list.scenario->run.rare.value_or(false)) return;
  const auto seed = static_cast<std::uint64_t>(list.scenario->run.seed);
  Measures& measures = list.measures;
  Measure& miss = measures[column_of(measures, "miss_probability")];
  Measure& met = measures[column_of(measures, "service_reliability")];
  Measure plain = miss;
  plain.name = "plain_miss_probability";
  plain.long_name += ", in plain sampling";

  const auto look = std::make_shared<const LookMaker>(look_for_rare_misses(
      list.model, [missed = plain.value](const Outcome& o) { return missed(o) == 1; }, seed));
  miss.value = [](const Outcome& o) { return o.findings.weighted_miss; };
  met.value = [](const Outcome& o) { return 1 - o.findings.weighted_miss; };
  for (Measure* weighted : {&miss, &met}) {
    weighted->quantity = Quantity::fraction;
    weighted->report = Report::mean;
    weighted->look = look;
    weighted->estimator = weighted_chance;
  }

  Measure effective = miss;
  effective.name = "effective_misses";
  effective.long_name = "effective sample size of the weighted misses";
  effective.quantity = Quantity::number;
  effective.estimator = effective_count;
  list.add(std::move(plain));
  list.add(std::move(effective));
}

}  // namespace faultline
