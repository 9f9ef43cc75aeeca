#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <numeric>
#include <stdexcept>
#include <utility>
#include <vector>

#include "engine/fault.hpp"

namespace faultline {

/// A binary heap of things with a `time`, earliest first. The events stay in their slots, and only
/// their keys move. Unlike std::priority_queue it chooses between children without a branch.
template <class Event>
class EventHeap {
 public:
  void clear() {
    for (; size_ > 0; --size_) keys_[size_] = vacant;
    next_time_ = never;
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] double next_time() const { return next_time_; }

  /// The earliest event. There must be one.
  [[nodiscard]] const Event& peek() const { return events_[slots_[1]]; }

  /// Calls `visit(event)` for all, in no particular order.
  template <class Visit>
  void for_each(Visit visit) const {
    for (std::size_t at = 1; at <= size_; ++at) visit(events_[slots_[at]]);
  }

  void push(const Event& event) {
    const std::size_t last = ++size_;
    if (last >= keys_.size()) [[unlikely]] {
      grow();
    }
    events_[slots_[last]] = event;
    rise(last, event.time);
  }

  /// Moves the event at time `from` to the earlier time `to`. The search for it is linear.
  void bring_forward(double from, double to) {
    std::size_t at = size_;
    while (at > 0 && keys_[at] != key_of(from)) --at;
    if (at == 0) throw std::logic_error("there is no event to bring forward");
    events_[slots_[at]].time = to;
    rise(at, to);
  }

  /// The last entry sinks from the root along the earlier children. The walk always goes down to
  /// the lowest level, which is quicker than stopping at a branch that cannot be predicted.
  Event pop() {
    Key* const keys = keys_.data();
    std::uint32_t* const slots = slots_.data();
    const std::size_t last = size_--;
    const std::uint32_t freed = slots[1];
    const Key key = std::exchange(keys[last], vacant);
    const std::uint32_t slot = std::exchange(slots[last], freed);
    if (last == 1) {
      next_time_ = never;
      return events_[freed];
    }
    next_time_ = time_of(std::min({key, keys[2], keys[3]}));
    std::size_t hole = 1;
    for (std::size_t at = 1, width = last - 1; width > 1; width /= 2) {
      at = 2 * at + (keys[2 * at + 1] < keys[2 * at] ? 1U : 0U);
      const Key child = keys[at];
      keys[hole] = child;  // if the child stays, this is overwritten
      slots[hole] = slots[at];
      hole = key < child ? hole : at;
    }
    keys[hole] = key;
    slots[hole] = slot;
    return events_[freed];
  }

 private:
  /// Keys have the order of their times, and take half as long to load and compare.
  using Key = std::uint64_t;
  static constexpr Key vacant = UINT64_MAX;

  static Key key_of(double time) {
    const auto bits = std::bit_cast<std::int64_t>(time + 0.0);  // no negative zero
    return static_cast<Key>(bits ^ (bits >> 63 | INT64_MIN));
  }

  static double time_of(Key key) {
    const auto bits = static_cast<std::int64_t>(key);
    return std::bit_cast<double>(bits ^ (~bits >> 63 | INT64_MIN));
  }

  /// Gives the entry at `hole` a time that is no later than its last, and moves it up.
  void rise(std::size_t hole, double time) {
    Key* const keys = keys_.data();
    std::uint32_t* const slots = slots_.data();
    const Key key = key_of(time);
    const std::uint32_t slot = slots[hole];
    for (; key < keys[hole / 2]; hole /= 2) {
      keys[hole] = keys[hole / 2];
      slots[hole] = slots[hole / 2];
    }
    keys[hole] = key;
    slots[hole] = slot;
    next_time_ = std::min(next_time_, time);
  }

  [[gnu::noinline]] void grow() {
    const std::size_t old = keys_.size();
    const std::size_t room = std::max<std::size_t>(32, 2 * old);
    events_.resize(room);
    keys_.resize(room, vacant);
    keys_[0] = 0;
    slots_.resize(room);
    std::iota(slots_.data() + old, slots_.data() + room, static_cast<std::uint32_t>(old));
  }

  // The root is at 1, and nothing rises past index 0. Vacant entries hold the free slots.
  std::vector<Key> keys_;
  std::vector<std::uint32_t> slots_;
  std::vector<Event> events_;
  std::size_t size_ = 0;
  double next_time_ = never;
};

}  // namespace faultline
