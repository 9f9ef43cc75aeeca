#pragma once

#include <algorithm>

#include "engine/faults/ageing_faults.hpp"
#include "engine/faults/poisson_faults.hpp"
#include "engine/start/work_in_progress.hpp"

namespace faultline {

/// The fault source for any set of independent modes.
class MixedFaults : public IndependentFaults {
 public:
  explicit MixedFaults(const Model& model) : memoryless_(model), ageing_(model) {}

  void restart(TrajectoryKey key) {
    memoryless_.restart(key);
    ageing_.restart(key);
  }

  void take_over(WorkInProgress& work) { ageing_.take_over(work.tasks); }
  SuspendedClocks& suspended() { return ageing_.suspended(); }

  [[nodiscard]] double next_time() const {
    return std::min(memoryless_.next_time(), ageing_.next_time());
  }

  Candidate pop() {
    return memoryless_.next_time() <= ageing_.next_time() ? memoryless_.pop() : ageing_.pop();
  }

  void pass_over(const Fault& rejected, double now) {
    if (rejected.has_clock()) ageing_.pass_over(rejected, now);
  }

  void suspend(const Fault& impossible) {
    if (impossible.has_clock()) ageing_.suspend(impossible);
  }

  template <class CanFail>
  void resume_suspended(double now, CanFail can_fail) {
    ageing_.resume_suspended(now, can_fail);
  }

  void renew(const Fault& fault, double now) {
    if (fault.has_clock()) ageing_.renew(fault, now);
  }

 private:
  PoissonFaults memoryless_;
  AgeingFaults ageing_;
};

}  // namespace faultline
