#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "engine/cluster/touched_nodes.hpp"
#include "faultline/engine/mode.hpp"

namespace faultline {

/// Which nodes are out of service. A node can be out for several reasons at once, such as its own
/// fault and its rack's, so it has one bit for each Level.
class NodeHealth {
 public:
  explicit NodeHealth(std::uint32_t nodes) : reasons_(nodes), touched_(nodes) {}

  /// Makes all nodes work, at a cost in proportion to the faults since the last call.
  void restart() {
    if (!touched_.are_all_listed()) std::ranges::fill(reasons_, Reasons{0});
    for (const std::uint32_t node : touched_.listed()) reasons_[node] = 0;
    touched_.clear();
    nodes_out_ = 0;
  }

  [[nodiscard]] bool works(std::uint32_t node) const { return reasons_[node] == 0; }

  /// The node is out of service, and not merely cut off by the network.
  [[nodiscard]] bool is_broken(std::uint32_t node) const { return (reasons_[node] & faults) != 0; }

  /// Neither the unit of that level around the node, nor a larger one, is out.
  [[nodiscard]] bool in_service(std::uint32_t node, Level level) const {
    return level == Level::node ? works(node)
                                : (reasons_[node] & faults) >> static_cast<int>(level) == 0;
  }

  [[nodiscard]] bool is_out_for(std::uint32_t node, Level level) const {
    return (reasons_[node] & bit_of(level)) != 0;
  }

  [[nodiscard]] std::uint32_t nodes_out() const { return nodes_out_; }

  /// True if the node worked until now.
  bool take_out(std::uint32_t node, Level level) {
    if (std::exchange(reasons_[node], reasons_[node] | bit_of(level)) != 0) return false;
    touched_.note(node);
    ++nodes_out_;
    return true;
  }

  /// The node must be out for that level. True if it now works.
  bool put_back(std::uint32_t node, Level level) {
    reasons_[node] &= static_cast<Reasons>(~bit_of(level));
    nodes_out_ -= works(node) ? 1U : 0U;
    return works(node);
  }

 private:
  static constexpr unsigned faults = (1U << level_count) - 1;

  // A store to a byte might change any object, so the compiler would load all others again.
  using Reasons = std::uint16_t;

  static Reasons bit_of(Level level) { return static_cast<Reasons>(1U << static_cast<int>(level)); }

  std::vector<Reasons> reasons_;
  TouchedNodes touched_;
  std::uint32_t nodes_out_ = 0;
};

}  // namespace faultline
