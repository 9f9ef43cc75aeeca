#pragma once

#include <algorithm>
#include <span>
#include <vector>

namespace faultline {

/// Things in order of the time at which they are `ready`. Most join near the back, so a sorted
/// vector is quicker than a tree.
template <class Item>
class ReadyQueue {
 public:
  void clear() {
    items_.clear();
    first_ = 0;
  }

  [[nodiscard]] std::size_t size() const { return items_.size() - first_; }
  [[nodiscard]] bool empty() const { return size() == 0; }
  [[nodiscard]] std::span<const Item> items() const { return std::span(items_).subspan(first_); }
  [[nodiscard]] const Item& back() const { return items_.back(); }

  /// It goes behind those that are ready at the same time.
  void insert(const Item& item) {
    if (2 * first_ > items_.size() + 64) {
      items_.erase(items_.begin(), begin());
      first_ = 0;
    }
    if (empty() || back().ready <= item.ready) return items_.push_back(item);
    items_.insert(std::ranges::upper_bound(begin(), items_.end(), item.ready, {}, &Item::ready),
                  item);
  }

  Item pop_front() { return items_[first_++]; }
  void pop_back() { items_.pop_back(); }

  void drop_those_ready_by(double time) {
    if (empty() || back().ready <= time) return clear();
    while (items_[first_].ready <= time) ++first_;
  }

 private:
  auto begin() { return items_.begin() + static_cast<std::ptrdiff_t>(first_); }

  std::vector<Item> items_;
  std::size_t first_ = 0;
};

}  // namespace faultline
