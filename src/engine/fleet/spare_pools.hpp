#pragma once

#include <algorithm>

#include "engine/fleet/time_heap.hpp"
#include "engine/logbook.hpp"
#include "faultline/engine/model.hpp"
#include "faultline/random/variate_stream.hpp"

namespace faultline {

/// How long a spare takes to step in. The pools are counts and not particular nodes: of the
/// working spares the lender's are the last to be taken, and of the others some are kept warm.
class SparePools {
 public:
  SparePools(const Model& model, Logbook& log)
      : plan_(model.pools),
        log_(log),
        cold_delays_(plan_.cold_delay),
        borrow_delays_(plan_.borrow_delay) {}

  void restart(TrajectoryKey key) {
    cold_delays_.restart(key);
    borrow_delays_.restart(key);
    warming_.clear();
  }

  [[nodiscard]] std::uint32_t on_loan(std::uint32_t spares) const {
    return plan_.borrowed - std::min(plan_.borrowed, spares);
  }

  /// When `node`, which was one of so many working spares, is ready for the job.
  double take(std::uint32_t node, std::uint32_t spares, double now) {
    if (spares <= plan_.borrowed) {
      log_.note(now, Happening::borrowed, node);
      return now + borrow_delays_.next();
    }
    return plan_.cold == 0 ? now : take_own(node, spares - plan_.borrowed, now);
  }

 private:
  /// A cold spare begins to warm up whenever a warm one is taken.
  double take_own(std::uint32_t node, std::uint32_t own, double now) {
    while (warming_.next_time() <= now) warming_.pop();
    double ready = now;
    if (std::min(own, plan_.warm) <= warming_.size()) {
      log_.note(now, Happening::cold_spare, node);
      if (plan_.warm == 0) return now + cold_delays_.next();
      ready = warming_.next_time();
      warming_.pop();
    }
    if (own > plan_.warm) warming_.push(now + cold_delays_.next());
    return ready;
  }

  const PoolPlan& plan_;
  Logbook& log_;
  VariateStream cold_delays_;
  VariateStream borrow_delays_;
  TimeHeap warming_;
};

}  // namespace faultline
