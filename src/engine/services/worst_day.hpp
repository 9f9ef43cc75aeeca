#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include "faultline/engine/service_outcome.hpp"

namespace faultline {

/// Keeps the day on which a service missed the most requests.
class WorstDay {
 public:
  /// Steps come in order, with no gap. One that takes no time is left out.
  void add(ServiceStep step, double until) {
    while (step.time < until) {
      const double midnight = hours_per_day * (std::floor(step.time / hours_per_day) + 1);
      const bool fills_day = today_.steps.empty() && until >= midnight;
      today_.steps.push_back(step);
      today_.end = std::min(until, midnight);
      today_.missed += (step.demand - step.on_time) * (today_.end - step.time);
      // Further whole days of this step would be no worse.
      step.time = fills_day ? hours_per_day * std::floor(until / hours_per_day) : today_.end;
      if (today_.end == midnight) close_day();
    }
  }

  ServiceDay finish() {
    close_day();
    return std::exchange(worst_, {});
  }

 private:
  void close_day() {
    if (worst_.steps.empty() || today_.missed > worst_.missed) std::swap(today_, worst_);
    today_.steps.clear();
    today_.missed = 0;
  }

  ServiceDay today_;
  ServiceDay worst_;
};

}  // namespace faultline
