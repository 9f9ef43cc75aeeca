#pragma once

#include <numeric>
#include <span>
#include <vector>

namespace faultline::diagnosis {

/// Items in one block of memory, counting-sorted by a small integer key.
template <class Item>
class Grouped {
 public:
  Grouped() = default;

  /// Items of one key keep their order.
  template <class Items, class KeyOf>
  Grouped(const Items& items, std::size_t keys, KeyOf key_of)
      : items_(items.size()), firsts_(keys + 1) {
    for (const Item& item : items) ++firsts_[key_of(item) + 1];
    std::partial_sum(firsts_.begin(), firsts_.end(), firsts_.begin());
    std::vector<std::size_t> next = firsts_;
    for (const Item& item : items) items_[next[key_of(item)]++] = item;
  }

  std::span<Item> operator[](std::size_t key) {
    return {items_.data() + firsts_[key], firsts_[key + 1] - firsts_[key]};
  }
  std::span<const Item> operator[](std::size_t key) const {
    return {items_.data() + firsts_[key], firsts_[key + 1] - firsts_[key]};
  }
  [[nodiscard]] std::span<const Item> all() const { return items_; }

 private:
  std::vector<Item> items_;
  std::vector<std::size_t> firsts_;
};

/// Calls `visit` with each run of neighbours that have the same key.
template <class Item, class KeyOf, class Visit>
void for_each_run(std::span<Item> items, KeyOf key_of, Visit visit) {
  for (std::size_t first = 0, end = 0; first < items.size(); first = end) {
    while (end < items.size() && key_of(items[end]) == key_of(items[first])) ++end;
    visit(items.subspan(first, end - first));
  }
}

}  // namespace faultline::diagnosis
