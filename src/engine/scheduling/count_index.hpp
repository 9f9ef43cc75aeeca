#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

namespace faultline {

/// Items by a small count, such as racks by their free nodes. It finds the best fit in constant
/// time. Of items with the same count, the one that got it last comes first.
class CountIndex {
 public:
  static constexpr std::uint32_t none = UINT32_MAX;

  CountIndex(std::uint32_t items, std::uint32_t most_count)
      : items_(items), first_(most_count + 1, none), occupied_(most_count / 64 + 1) {}

  /// All counts are 0.
  void clear() {
    std::ranges::fill(items_, Item{});
    std::ranges::fill(first_, none);
    std::ranges::fill(occupied_, std::uint64_t{0});
  }

  [[nodiscard]] std::uint32_t count_of(std::uint32_t item) const { return items_[item].count; }

  void set(std::uint32_t index, std::uint32_t count) {
    Item& item = items_[index];
    if (item.count > 0) {
      (item.previous == none ? first_[item.count] : items_[item.previous].next) = item.next;
      if (item.next != none) items_[item.next].previous = item.previous;
      if (first_[item.count] == none) occupied_[item.count / 64] &= ~bit_of(item.count);
    }
    item = {count, none, first_[count]};
    if (count == 0) return;
    if (item.next != none) items_[item.next].previous = index;
    first_[count] = index;
    occupied_[count / 64] |= bit_of(count);
  }

  /// An item with the least count that is at least `count`, or `none`.
  [[nodiscard]] std::uint32_t tightest(std::uint32_t count) const {
    std::uint64_t wanted = ~(bit_of(count) - 1);
    for (std::size_t word = count / 64; word < occupied_.size(); ++word, wanted = UINT64_MAX) {
      const std::uint64_t counts = occupied_[word] & wanted;
      if (counts != 0) return first_[64 * word + static_cast<unsigned>(std::countr_zero(counts))];
    }
    return none;
  }

  /// An item with the greatest count, which must be above 0.
  [[nodiscard]] std::uint32_t greatest() const {
    std::size_t word = occupied_.size() - 1;
    while (occupied_[word] == 0) --word;
    return first_[64 * word + 63 - static_cast<unsigned>(std::countl_zero(occupied_[word]))];
  }

 private:
  struct Item {
    std::uint32_t count = 0;
    std::uint32_t previous = none;
    std::uint32_t next = none;
  };

  static std::uint64_t bit_of(std::uint32_t count) { return std::uint64_t{1} << count % 64; }

  std::vector<Item> items_;
  std::vector<std::uint32_t> first_;     // by count; items with 0 are in no list
  std::vector<std::uint64_t> occupied_;  // a bit for each count that some item has
};

}  // namespace faultline
