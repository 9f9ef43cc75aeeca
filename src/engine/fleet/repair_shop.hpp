#pragma once

#include <vector>

#include "engine/fault.hpp"
#include "engine/fifo.hpp"
#include "faultline/engine/model.hpp"
#include "faultline/random/variate_stream.hpp"

namespace faultline {

struct Repair {
  double time;  // at which it ends
  Fault fault;
};

/// Repairs in progress, one to a crew, and those that wait for one: first come, first served.
template <class Heap>
class RepairShop {
 public:
  explicit RepairShop(const Model& model) : crews_(static_cast<std::size_t>(model.cluster.crews)) {
    durations_.reserve(model.cluster.modes.size());
    for (const Mode& mode : model.cluster.modes) durations_.emplace_back(mode.repair);
  }

  void restart(TrajectoryKey key) {
    for (VariateStream& stream : durations_) stream.restart(key);
    in_progress_.clear();
    waiting_.clear();
  }

  void admit(const Fault& fault, double now) {
    if (idle_crews() > 0) {
      begin(fault, now);
    } else {
      waiting_.push(fault);
    }
  }

  /// Goes on with a repair that began before time 0. If no crew is free it waits, and begins anew.
  void resume(const Repair& repair) {
    if (idle_crews() > 0) {
      take_over(repair);
    } else {
      waiting_.push(repair.fault);
    }
  }

  [[nodiscard]] std::size_t idle_crews() const { return crews_ - in_progress_.size(); }

  /// Draws the end of a repair that the caller keeps track of, and may hand over later.
  double end_if_begun(const Fault& fault, double now) {
    return now + durations_[fault.mode].next();
  }
  void take_over(const Repair& repair) { in_progress_.push(repair); }

  [[nodiscard]] double next_time() const { return in_progress_.next_time(); }
  void bring_forward(double from, double to) { in_progress_.bring_forward(from, to); }

  /// Ends the next repair, and gives its crew the next task.
  Fault finish() {
    const Repair done = in_progress_.pop();
    if (!waiting_.empty()) begin(waiting_.pop(), done.time);
    return done.fault;
  }

 private:
  void begin(const Fault& fault, double now) { take_over({end_if_begun(fault, now), fault}); }

  Heap in_progress_;
  std::size_t crews_;
  std::vector<VariateStream> durations_;  // by mode
  Fifo<Fault> waiting_;
};

}  // namespace faultline
