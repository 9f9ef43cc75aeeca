#pragma once

#include <cstddef>
#include <span>
#include <stdexcept>
#include <vector>

#include "engine/fault.hpp"

namespace faultline {

/// A binary heap of things with a `time`, earliest first. Unlike std::priority_queue it chooses
/// between children without a branch, and an empty one answers `never` without a test.
template <class Event>
class EventHeap {
 public:
  EventHeap() { clear(); }

  void clear() {
    size_ = 0;
    events_[0].time = never;
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] double next_time() const { return events_[0].time; }

  /// All events, in no particular order.
  [[nodiscard]] std::span<const Event> events() const { return {events_.data(), size_}; }

  void push(const Event& event) {
    if (size_ + 2 > events_.size()) [[unlikely]] {
      events_.resize(2 * events_.size());
    }
    events_[size_ + 1].time = never;
    rise(size_++, event);
  }

  /// Moves the hole down to a leaf and lets the last event rise from there, which it seldom does.
  Event pop() {
    const Event earliest = events_[0];
    const Event last = events_[--size_];
    events_[size_].time = never;
    if (size_ == 0) return earliest;
    std::size_t hole = 0;
    for (std::size_t child = 1; child < size_; child = 2 * hole + 1) {
      child += events_[child + 1].time < events_[child].time ? 1U : 0U;
      events_[hole] = events_[child];
      hole = child;
    }
    rise(hole, last);
    return earliest;
  }

  /// Moves the event at time `from` to the earlier time `to`. The search for it is linear.
  void bring_forward(double from, double to) {
    std::size_t at = size_;
    while (at > 0 && events_[at - 1].time != from) --at;
    if (at == 0) throw std::logic_error("there is no event to bring forward");
    Event event = events_[at - 1];
    event.time = to;
    rise(at - 1, event);
  }

 private:
  void rise(std::size_t hole, const Event& event) {
    for (; hole > 0 && event.time < events_[(hole - 1) / 2].time; hole = (hole - 1) / 2) {
      events_[hole] = events_[(hole - 1) / 2];
    }
    events_[hole] = event;
  }

  std::vector<Event> events_ = std::vector<Event>(64);  // the one after the last is at `never`
  std::size_t size_ = 0;
};

}  // namespace faultline
