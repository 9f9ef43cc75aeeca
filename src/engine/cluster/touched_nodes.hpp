#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace faultline {

/// The nodes that a trajectory has changed in some table, so that undoing it costs in proportion to
/// its faults. They are listed only until it would be quicker to rewrite the whole table.
class TouchedNodes {
 public:
  explicit TouchedNodes(std::uint32_t nodes) : room_(nodes / 32 + 1), nodes_(room_) {}

  void clear() { count_ = 0; }

  void note(std::uint32_t node) {
    if (count_ < room_) nodes_[count_++] = node;
  }

  [[nodiscard]] bool are_all_listed() const { return count_ < room_; }

  /// A node may be listed more than once.
  [[nodiscard]] std::span<const std::uint32_t> listed() const { return {nodes_.data(), count_}; }

 private:
  std::size_t count_ = 0;
  std::size_t room_;
  std::vector<std::uint32_t> nodes_;
};

}  // namespace faultline
