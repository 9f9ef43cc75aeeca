#pragma once

#include <algorithm>
#include <vector>

#include "engine/fault.hpp"

namespace faultline {

/// A binary heap of bare times, earliest first. Each operation walks the heap's full depth with
/// min and max, which is faster than stopping early at a branch that cannot be predicted.
class TimeHeap {
 public:
  void clear() {
    std::fill_n(times_.begin() + 1, size_, never);
    size_ = 0;
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] double next_time() const { return times_[1]; }

  /// The path from a leaf to the root is sorted, and `time` is merged into it.
  void push(double time) {
    if (++size_ == times_.size()) [[unlikely]] {
      times_.resize(2 * size_, never);
    }
    double* times = times_.data();
    double own = never;
    for (std::size_t at = size_, width = times_.size(); width > 1; width /= 2, at /= 2) {
      const double above = times[at / 2];
      times[at] = std::max(above, std::min(time, own));
      own = above;
    }
  }

  /// The path along the earlier children is sorted too, and the last time is merged into it.
  void pop() {
    double* times = times_.data();
    double last = times[size_];
    times[size_--] = never;
    if (size_ == 0) return;
    std::size_t at = 1;
    for (std::size_t width = times_.size(); width > 2; width /= 2) {
      const double left = times[2 * at];
      const double right = times[2 * at + 1];
      const double child = std::min(left, right);
      times[at] = std::min(child, last);
      last = std::max(child, last);
      at = 2 * at + (right < left ? 1 : 0);
    }
    times[at] = last;
  }

 private:
  // The root is at 1. Index 0 stays before all times, and all beyond the size stay at `never`.
  std::vector<double> times_{-never, never};
  std::size_t size_ = 0;
};

}  // namespace faultline
