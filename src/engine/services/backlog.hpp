#pragma once

#include <deque>

#include "engine/scheduling/job_record.hpp"

namespace faultline {

/// The requests that wait because demand has been above capacity, as a fluid. They are answered in
/// order of arrival, and each leaves once it has waited for `patience`.
class Backlog {
 public:
  /// Rates that hold from now on.
  struct Flow {
    double answered = 0;
    double shed = 0;
    double until = never;
  };

  explicit Backlog(double patience) : patience_(patience) {}

  void clear() { arrivals_.clear(); }
  [[nodiscard]] bool empty() const { return arrivals_.empty(); }

  Flow plan(double now, double demand, double capacity) {
    if (empty() && (demand <= capacity || patience_ == 0)) {
      return {.answered = std::min(demand, capacity), .shed = std::max(0.0, demand - capacity)};
    }
    return plan_with_queue(now, demand, capacity);
  }

  /// `now` is no later than the end of the last plan.
  void advance(double hours, double now) {
    if (empty()) return;
    oldest_ = now < until_ ? oldest_ + speed_ * hours : oldest_then_;
    if (oldest_ >= now && speed_ > 1) clear();
  }

  [[nodiscard]] double size(double now) const;

 private:
  /// Requests have come at this rate since then, until the next entry.
  struct Arrivals {
    double since;
    double rate;
  };

  Flow plan_with_queue(double now, double demand, double capacity);

  double patience_;
  std::deque<Arrivals> arrivals_;
  double oldest_ = 0;  // when the first request in the queue arrived

  // By the last plan, `oldest_` moves on at `speed_` until it reaches `oldest_then_`.
  double speed_ = 0;
  double until_ = never;
  double oldest_then_ = 0;
};

}  // namespace faultline
