#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace faultline {

/// A value for each node or rack, made when it is first looked at. Forgetting them all takes
/// constant time, so a trajectory costs only as much as it touches.
template <class Value>
class SparseTable {
 public:
  explicit SparseTable(std::size_t size) : slots_(size) {}

  void forget() {
    if (++generation_ != 0) return;
    std::fill(slots_.begin(), slots_.end(), Slot{});
    generation_ = 1;
  }

  template <class Make>
  Value& at(std::uint32_t index, Make make) {
    Slot& slot = slots_[index];
    if (slot.generation != generation_) slot = {generation_, make()};
    return slot.value;
  }

  /// The value must have been made by at() since the last forget().
  Value& operator[](std::uint32_t index) { return slots_[index].value; }

 private:
  struct Slot {
    std::uint32_t generation = 0;
    Value value{};
  };

  std::vector<Slot> slots_;
  std::uint32_t generation_ = 1;
};

}  // namespace faultline
