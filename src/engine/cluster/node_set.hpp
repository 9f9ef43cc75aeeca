#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

// Nodes are handled 64 at a time, as the bits of a word, so that a pod costs little more than a
// node and the state of a million GPUs stays in cache.

namespace faultline {

inline constexpr std::uint32_t nodes_per_word = 64;

/// Bit i stands for node 64 * word + i.
struct NodeBits {
  std::uint32_t word;
  std::uint64_t mask;
};

/// The nodes of `word` whose number is less than `end`.
inline std::uint64_t nodes_below(std::uint32_t end, std::uint32_t word) {
  const std::uint32_t first = word * nodes_per_word;
  if (end <= first) return 0;
  return end - first >= nodes_per_word ? ~std::uint64_t{0}
                                       : (std::uint64_t{1} << (end - first)) - 1;
}

/// Counts the bits. One node is a special case, as baseline x86-64 has no popcount instruction.
inline std::uint32_t count_nodes(std::uint64_t mask) {
  if ((mask & (mask - 1)) == 0) [[likely]] {
    return mask != 0 ? 1 : 0;
  }
  return static_cast<std::uint32_t>(std::popcount(mask));
}

/// The `count` lowest nodes of `mask`, or all of them if there are fewer.
inline std::uint64_t lowest_nodes(std::uint64_t mask, std::uint32_t count) {
  if (count >= nodes_per_word) return mask;
  std::uint64_t rest = mask;
  for (; count > 0 && rest != 0; --count) rest &= rest - 1;
  return mask ^ rest;
}

template <class Visit>
void for_each_node(NodeBits nodes, Visit visit) {
  for (std::uint64_t rest = nodes.mask; rest != 0; rest &= rest - 1) {
    visit(nodes.word * nodes_per_word + static_cast<std::uint32_t>(std::countr_zero(rest)));
  }
}

/// The nodes of one unit, which are consecutive.
struct NodeSet {
  std::uint32_t first;
  std::uint32_t end;

  /// The unit that has up to `size` nodes from `first` on, in a cluster of `nodes`.
  static NodeSet from(std::uint32_t first, std::uint32_t size, std::uint32_t nodes) {
    return {first, std::min(first + size, nodes)};
  }

  template <class Test>
  [[nodiscard]] bool any_of(Test test) const {
    for (std::uint32_t node = first; node < end; ++node) {
      if (test(node)) return true;
    }
    return false;
  }

  template <class Visit>
  void for_each_word(Visit visit) const {
    for (std::uint32_t word = first / nodes_per_word; word * nodes_per_word < end; ++word) {
      visit(NodeBits{word, nodes_below(end, word) & ~nodes_below(first, word)});
    }
  }
};

}  // namespace faultline
