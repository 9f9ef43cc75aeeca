#pragma once

#include <cstdint>
#include <vector>

namespace faultline {

/// Draws from 0 to count - 1 without replacement: a Fisher-Yates shuffle that stores only the
/// positions that it has disturbed, so time and memory follow the draws and not the count.
class SparseShuffle {
 public:
  void restart(std::uint32_t count);

  [[nodiscard]] std::uint32_t remaining() const { return remaining_; }

  /// Removes and returns what stands at `position`, which is less than remaining().
  std::uint32_t take(std::uint32_t position);

 private:
  struct Slot {
    std::uint32_t generation = 0;  // a slot from before the last restart is free
    std::uint32_t position = 0;
    std::uint32_t value = 0;
  };

  Slot& find(std::uint32_t position);
  void grow();

  std::vector<Slot> slots_ = std::vector<Slot>(16);
  std::uint32_t generation_ = 0;
  std::uint32_t used_ = 0;
  std::uint32_t remaining_ = 0;
};

}  // namespace faultline
