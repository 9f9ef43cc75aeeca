#pragma once

#include <algorithm>
#include <vector>

#include "engine/cluster/repair_task.hpp"
#include "engine/fleet/plain_fleet.hpp"
#include "engine/fleet/repair_shop.hpp"
#include "engine/fleet/time_heap.hpp"

namespace faultline {

/// A quicker stand-in for BitsetFleet, if nodes have no age and share no rack that can fail. Nodes
/// are then exchangeable, and counts give exactly the same distribution. A fault's node is read as
/// a place in a line: first the job's working nodes, then the spares, then those out of service.
///
/// While spares and crews are plentiful, the end of a repair changes nothing at once, so it is not
/// an event. It is deferred, and is settled only when an exact count would matter.
class CountedFleet : public PlainFleet {
 public:
  static bool suits(const Model& model);

  explicit CountedFleet(const Model& model);

  void restart(TrajectoryKey key);
  void start_job();

  bool in_service(const Mode& /*mode*/, const Fault& fault, double now) {
    if (fault.first_node < working_) [[likely]] {
      return true;
    }
    settle(now);
    return fault.first_node < working_;
  }

  [[nodiscard]] bool touches_job(const Mode& /*mode*/, const Fault& fault) const {
    return fault.first_node < working_in_job_;
  }

  void take_out(const Mode& mode, const Fault& fault, double now) {
    working_in_job_ -= touches_job(mode, fault) ? 1U : 0U;
    if (--working_ < fewest_working_) note_peak(now);
  }

  /// Returns when the repair ends, or `never` if all crews may be busy.
  double send_to_repair(const Fault& fault, double now) {
    if (deferred_ >= shop_.idle_crews()) [[unlikely]] {
      send_to_busy_shop(fault, now);
      return never;
    }
    return defer(shop_.end_if_begun(fault, now));
  }

  void take_over(const Mode& mode, const RepairTask& task) {
    take_out(mode, task.fault, 0);
    if (deferred_ < shop_.idle_crews()) {
      defer(task.time);
    } else {
      make_events();
      shop_.resume({task.time, task.fault});
    }
  }

  /// True only if one more fault would find a spare and a crew. False does not prove the opposite.
  [[nodiscard]] bool has_spare_and_crew() const {
    return working_ > job_nodes_ && deferred_ < std::min(shop_.idle_crews(), ends_.size());
  }

  /// If has_spare_and_crew(), does for a fault of a whole job what take_out(), send_to_repair() and
  /// top_up() would, or nothing if its mode has no repair. That would be a mispredicted branch.
  double swap_for_spare(const Mode& mode, const Fault& fault, double struck, double found) {
    const std::uint32_t taken = mode.repaired ? 1 : 0;
    const double end = shop_.end_if_begun(fault, found);
    working_ -= taken;
    if (working_ < fewest_working_) note_peak(struck);
    ends_[deferred_] = end;
    deferred_ += taken;
    return end;
  }

  [[nodiscard]] double next_repair() const { return shop_.next_time(); }

  Fault finish_repair(double /*now*/) {
    ++working_;
    return shop_.finish();
  }

  bool top_up(double now) {
    if (working_ < job_nodes_) [[unlikely]] {
      settle(now);
      if (working_ < job_nodes_) make_events();
    }
    working_in_job_ = std::min(working_, job_nodes_);
    return working_in_job_ == job_nodes_;
  }

  [[nodiscard]] std::uint32_t peak_nodes_out() const { return nodes_ - fewest_working_; }

 private:
  /// A heap of repairs that keeps only their times, as a count needs no more.
  struct RepairTimes : TimeHeap {
    void push(const Repair& repair) { TimeHeap::push(repair.time); }
    Repair pop() {
      const Repair repair{next_time(), {}};
      TimeHeap::pop();
      return repair;
    }
  };

  double defer(double end) {
    if (deferred_ == ends_.size()) [[unlikely]] {
      ends_.resize(2 * deferred_);
    }
    return ends_[deferred_++] = end;
  }

  void note_peak(double now);

  /// Counts the deferred repairs that have ended by now.
  void settle(double now);
  /// Turns the deferred repairs into events.
  void make_events();
  void send_to_busy_shop(const Fault& fault, double now);

  std::uint32_t nodes_;
  std::uint32_t job_nodes_;
  std::uint32_t working_ = 0;  // not counting deferred repairs that have ended
  std::uint32_t working_in_job_ = 0;
  std::uint32_t fewest_working_ = 0;
  std::size_t deferred_ = 0;  // repairs, whose ends come first in ends_
  std::vector<double> ends_ = std::vector<double>(64);
  std::size_t left_when_settled_ = 0;
  RepairShop<RepairTimes> shop_;
};

}  // namespace faultline
