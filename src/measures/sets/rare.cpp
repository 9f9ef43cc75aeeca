#include <algorithm>

#include "faultline/engine/rare.hpp"
#include "measures/measure_list.hpp"
#include "measures/weighted_miss.hpp"

namespace faultline {

static Measure effective_misses(Measure miss) {
  miss.name = "effective_misses";
  miss.long_name = "effective sample size of the weighted misses";
  miss.quantity = Quantity::number;
  miss.better = Better::more;
  miss.report = Report::mean;
  miss.estimator = effective_count;
  return miss;
}

/// With `run.rare`, the chance of a miss comes from importance sampling. This adds the estimate of
/// plain sampling beside it, and the effective sample size.
void add_rare_measures(MeasureList& list) {
  if (list.scenario == nullptr || !list.scenario->run.rare.value_or(false)) return;
  const auto seed = static_cast<std::uint64_t>(list.scenario->run.seed);
  Measures& measures = list.measures;
  Measure& miss = measures[column_of(measures, "miss_probability")];
  Measure& met = measures[column_of(measures, "service_reliability")];
  Measure plain = miss;
  plain.name = "plain_miss_probability";
  plain.long_name += ", in plain sampling";

  if (list.model.has_prior) {
    // A proposal distribution fits only one model, so with a prior every weight stays 1.
    list.add(plain);
    list.add(effective_misses(plain));
    return;
  }

  const auto second_pass = std::make_shared<const SecondPassFactory>(rare_miss_pass(
      list.model, [missed = plain.value](const Outcome& o) { return missed(o) == 1; }, seed));
  miss.value = [](const Outcome& o) { return o.weighted_miss; };
  met.value = [](const Outcome& o) { return 1 - o.weighted_miss; };
  for (Measure* weighted : {&miss, &met}) {
    weighted->quantity = Quantity::fraction;
    weighted->report = Report::mean;
    weighted->second_pass = second_pass;
    weighted->estimator = weighted_chance;
  }

  Measure effective = effective_misses(miss);
  const MissBound bound{column_of(measures, "miss_probability"), measures.size(),
                        untilted_chances(list.model).empty()};
  miss.safeguard = [bound](Estimate estimate, const Tally& tally) {
    if (const auto most = bound(tally)) estimate.high = *most;
    return estimate;
  };
  met.safeguard = [bound](Estimate estimate, const Tally& tally) {
    if (const auto most = bound(tally)) estimate.low = std::min(estimate.low, 1 - *most);
    return estimate;
  };
  list.add(std::move(plain));
  list.add(std::move(effective));
}

}  // namespace faultline
