#pragma once

#include <cstddef>
#include <vector>

namespace faultline {

/// A first-in, first-out queue. It uses a vector, because a deque would allocate as it goes.
template <class Item>
class Fifo {
 public:
  void clear() {
    items_.clear();
    first_ = 0;
  }

  [[nodiscard]] bool empty() const { return items_.empty(); }

  void push(const Item& item) { items_.push_back(item); }

  Item pop() {
    const Item item = items_[first_++];
    if (2 * first_ >= items_.size()) {
      items_.erase(items_.begin(), items_.begin() + static_cast<std::ptrdiff_t>(first_));
      first_ = 0;
    }
    return item;
  }

 private:
  std::vector<Item> items_;
  std::size_t first_ = 0;
};

}  // namespace faultline
