#pragma once

#include "engine/sla/bill.hpp"
#include "engine/sla/windows.hpp"
#include "faultline/engine/service_outcome.hpp"

namespace faultline {

/// Finds the level of each window as the share of its requests that were good.
class RequestMeter {
 public:
  explicit RequestMeter(const ContractPlan& plan)
      : plan_(plan), missed_(plan.window()), made_(plan.window()), excused_(plan.window()) {}

  void restart() {
    for (WindowSums* sums : {&missed_, &made_, &excused_}) sums->restart();
  }

  void add(const ServiceStep& step, double until) { made_.add(step.time, until, step.demand); }

  /// So many of the requests between two times were missed. `cause` is a MissCause.
  void miss(std::uint32_t cause, double from, double to, double requests) {
    const bool is_excused =
        cause >= missed_by_first_mode && plan_.excluded[cause - missed_by_first_mode] != 0;
    if (from < to) (is_excused ? excused_ : missed_).add(from, to, requests / (to - from));
  }

  /// A window in which nothing was owed keeps the promise.
  ContractOutcome close(double end) {
    const Windows windows(plan_.window(), end);
    const std::vector<double>& missed = missed_.close(windows);
    const std::vector<double>& made = made_.close(windows);
    const std::vector<double>& excused = excused_.close(windows);
    Bill bill(plan_.terms);
    for (std::size_t i = 0; i < windows.count(); ++i) {
      const double owed = made[i] - excused[i];
      bill.add(owed > slack * made[i] ? 1 - missed[i] / owed : 1, windows.length(i));
    }
    return bill.outcome();
  }

 private:
  const ContractPlan& plan_;
  WindowSums missed_;  // and not excused
  WindowSums made_;
  WindowSums excused_;
};

}  // namespace faultline
