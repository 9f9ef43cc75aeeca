#pragma once

#include "engine/sla/bill.hpp"
#include "engine/sla/windows.hpp"

namespace faultline {

/// Finds the level of each window as the share of its requests that were good.
class RequestMeter {
 public:
  explicit RequestMeter(const ContractPlan& plan)
      : plan_(plan), good_(plan.window()), made_(plan.window()), excused_(plan.window()) {}

  void restart() {
    for (WindowSums* sums : {&good_, &made_, &excused_}) sums->restart();
  }

  /// So many requests were made, evenly between two times. Those before time 0 do not count.
  void add(double from, double to, double good, double made) {
    spread(good_, from, to, good);
    spread(made_, from, to, made);
  }

  /// Of those requests, so many were missed through the faults of one mode.
  void blame(std::uint32_t mode, double from, double to, double missed) {
    if (plan_.excluded[mode] != 0) spread(excused_, from, to, missed);
  }

  /// A window in which nothing was owed keeps the promise.
  ContractOutcome close(double end) {
    const Windows windows(plan_.window(), end);
    const std::vector<double>& good = good_.close(windows);
    const std::vector<double>& made = made_.close(windows);
    const std::vector<double>& excused = excused_.close(windows);
    Bill bill(plan_.terms);
    for (std::size_t i = 0; i < windows.count(); ++i) {
      const double owed = made[i] - excused[i];
      bill.add(owed > slack * made[i] ? good[i] / owed : 1, windows.length(i));
    }
    return bill.outcome();
  }

 private:
  static void spread(WindowSums& sums, double from, double to, double requests) {
    if (from < to) sums.add(std::max(from, 0.0), to, requests / (to - from));
  }

  const ContractPlan& plan_;
  WindowSums good_;
  WindowSums made_;
  WindowSums excused_;
};

}  // namespace faultline
