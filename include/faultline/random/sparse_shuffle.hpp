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
  static constexpr std::uint32_t none = UINT32_MAX;

  /// A value was moved to a position. A later move to the same position hides it.
  struct Move {
    std::uint32_t position;
    std::uint32_t value;
    std::uint32_t earlier;  // in the same bucket
  };

  /// Most positions are undisturbed, and one bit of `marks` shows that without a search.
  struct Bucket {
    std::uint64_t marks = 0;
    std::uint32_t latest = none;
  };

  [[nodiscard]] std::size_t bucket_of(std::uint32_t position) const;
  [[nodiscard]] std::uint32_t value_at(std::uint32_t position) const;
  void file(std::uint32_t move);

  std::vector<Move> moves_;
  std::vector<Bucket> buckets_;  // a power of two, and no fewer than the moves
  std::uint32_t remaining_ = 0;
};

}  // namespace faultline
