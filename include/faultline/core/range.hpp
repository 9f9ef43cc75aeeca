#pragma once

#include <cstdint>

namespace faultline {

/// The trajectories from `first` up to, but not including, `end`.
struct Range {
  std::uint64_t first = 0;
  std::uint64_t end = 0;

  [[nodiscard]] std::uint64_t size() const { return end - first; }
  [[nodiscard]] bool empty() const { return first == end; }
  bool operator==(const Range&) const = default;
};

}  // namespace faultline
