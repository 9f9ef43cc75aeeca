#pragma once

#include <span>

#include "engine/event_log.hpp"
#include "engine/fleet/ready_queue.hpp"
#include "engine/fleet/time_heap.hpp"
#include "engine/sparse_table.hpp"
#include "faultline/engine/model.hpp"
#include "faultline/random/variate_stream.hpp"

namespace faultline {

/// Who owns the spares, and how long one takes to step in. The pools are counts and not particular
/// nodes: of the working spares the lender's are the last to be taken, and of the others some are
/// kept warm.
class SparePools {
 public:
  /// A spare that the job has taken, and that cannot compute yet.
  struct Arrival {
    double ready;
    std::uint32_t node;
  };

  SparePools(const Model& model, EventLog& log);
  void restart(TrajectoryKey key);

  [[nodiscard]] std::uint32_t on_loan(std::uint32_t spares) const {
    return lendable_ - std::min(lendable_, spares);
  }

  /// One of `spares` working spares has failed. This draws whether it was the lender's.
  void lose_spare(std::uint32_t node, std::uint32_t spares);
  void lose_lenders(std::uint32_t node);
  bool is_lenders(std::uint32_t node) { return plan_.borrowed > 0 && lenders_out(node); }

  /// The node works again. False if it goes back to the lender.
  bool regain(std::uint32_t node);

  /// The job takes `node`, which was one of `spares` working spares.
  void take(std::uint32_t node, std::uint32_t spares, double now);

  /// A node back from repair is warm, and is one of `spares` working spares. It replaces the
  /// slowest spare that the job awaits, which returns true, or else one that is warming up.
  [[gnu::noinline]] bool overtake(std::uint32_t spares, double now);

  /// When all spares that were taken can compute.
  [[nodiscard]] double ready_at() const { return arrivals_.empty() ? 0 : arrivals_.back().ready; }

  /// The spares that were taken, in order of arrival. Some may have arrived already.
  [[nodiscard]] std::span<const Arrival> arrivals() const { return arrivals_.items(); }

 private:
  struct Warming {
    double ready;
  };

  bool& lenders_out(std::uint32_t node) {
    return lenders_out_.at(node, [] { return false; });
  }

  // These return when the spare is ready.
  double take_own(std::uint32_t node, std::uint32_t own, double now);
  [[gnu::noinline]] double bridge_with_loan(std::uint32_t node, double ready, double now);

  const PoolPlan& plan_;
  EventLog& log_;
  VariateStream cold_delays_;
  VariateStream borrow_delays_;
  Stream owners_;
  std::uint32_t lendable_ = 0;  // the lender's nodes that work, on loan or not
  SparseTable<bool> lenders_out_;
  ReadyQueue<Warming> warming_;
  TimeHeap bridging_;  // the ends of loans that stand in for cold spares
  ReadyQueue<Arrival> arrivals_;
};

}  // namespace faultline
