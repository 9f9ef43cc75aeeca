#pragma once

#include <utility>
#include <vector>

#include "engine/event_heap.hpp"
#include "engine/scheduling/job_record.hpp"

namespace faultline {

/// The event queue of the jobs. Each has at most one timer. One that is replaced or cancelled stays
/// in the heap, and is known by its stamp when it comes up.
class JobTimers {
 public:
  void clear() {
    heap_.clear();
    stale_ = 0;
    states_.clear();
  }

  void set(JobId job, double time) {
    State& state = entry_of(states_, job);
    if (state.time == time) return;
    cancel(job);
    state.time = time;
    if (time < never) heap_.push({time, job, state.stamp});
  }

  void cancel(JobId job) {
    State& state = entry_of(states_, job);
    if (std::exchange(state.time, never) == never) return;
    ++state.stamp;
    if (2 * ++stale_ > heap_.size() + 64) drop_stale();
  }

  /// It may be that of a timer that no longer holds.
  [[nodiscard]] double next_time() const { return heap_.next_time(); }

  /// The job of that timer, or no_job if there is none.
  [[nodiscard]] JobId peek() const {
    if (heap_.size() == 0) return no_job;
    const JobId job = heap_.peek().job;
    __builtin_prefetch(&states_[job]);
    return job;
  }

  /// Gives no_job if the timer was replaced or cancelled.
  JobId pop() {
    const Timer timer = heap_.pop();
    if (timer.stamp != states_[timer.job].stamp) {
      --stale_;
      return no_job;
    }
    states_[timer.job].time = never;
    return timer.job;
  }

 private:
  struct Timer {
    double time;
    JobId job;
    std::uint32_t stamp;
  };

  struct State {
    double time = never;
    std::uint32_t stamp = 0;
  };

  [[gnu::noinline]] void drop_stale() {
    std::vector<Timer> timers;
    heap_.for_each([&](const Timer& timer) { timers.push_back(timer); });
    heap_.clear();
    stale_ = 0;
    for (const Timer& timer : timers) {
      if (timer.stamp == states_[timer.job].stamp) heap_.push(timer);
    }
  }

  EventHeap<Timer> heap_;
  std::size_t stale_ = 0;
  std::vector<State> states_;  // by job
};

}  // namespace faultline
