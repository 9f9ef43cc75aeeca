#include "fabric/max_min.hpp"

#include <functional>
#include <queue>

namespace faultline::fabric {

// Progressive filling: all rates rise together. The resource that fills first freezes the subflows
// on it, and the others go on rising in the capacity that is left.
std::vector<double> max_min_rates(const Subflows& subflows, std::vector<double> capacities) {
  const Lists users(capacities.size(), [&](auto add) {
    for (Id subflow = 0; subflow < subflows.all.size(); ++subflow) {
      for (const Id step : subflows.path_of(subflows.all[subflow])) add(step, subflow);
    }
  });
  std::vector<std::int64_t> rising(capacities.size());
  const auto fills_at = [&](Id step) {
    return capacities[step] / static_cast<double>(rising[step]);
  };
  using Filling = std::pair<double, Id>;
  std::priority_queue<Filling, std::vector<Filling>, std::greater<>> queue;
  for (Id step = 0; step < capacities.size(); ++step) {
    for (const Id subflow : users[step]) rising[step] += subflows.all[subflow].weight;
    if (rising[step] > 0) queue.emplace(fills_at(step), step);
  }

  std::vector<double> rates(subflows.all.size());
  while (!queue.empty()) {
    const auto [rate, full] = queue.top();
    queue.pop();
    if (rising[full] == 0) continue;
    if (fills_at(full) > rate) {  // stale: some of its subflows have been frozen since
      queue.emplace(fills_at(full), full);
      continue;
    }
    for (const Id index : users[full]) {
      if (rates[index] > 0) continue;
      rates[index] = rate;
      const Subflow& subflow = subflows.all[index];
      for (const Id step : subflows.path_of(subflow)) {
        capacities[step] -= rate * subflow.weight;
        rising[step] -= subflow.weight;
      }
    }
  }
  return rates;
}

}  // namespace faultline::fabric
