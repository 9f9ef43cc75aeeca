#pragma once

#include <cstdint>
#include <vector>

#include "engine/cluster/node_set.hpp"

namespace faultline {

/// Spares in the order in which the job takes them: the longest idle first, then the lowest
/// number. A withdrawn spare is not searched for; its entry is skipped when it comes up.
class SpareQueue {
 public:
  explicit SpareQueue(std::uint32_t nodes);

  /// All nodes from `first_spare` on have been idle from the start. Takes constant time.
  void restart(std::uint32_t first_spare);

  /// Calls come in order of time.
  void add(NodeBits nodes, double now) {
    if (now == last_added_ || entries_.size() == entries_.capacity()) [[unlikely]] {
      add_with_care(nodes, now);
      return;
    }
    last_added_ = now;
    entries_.push_back({++ticket_, nodes});
  }

  void withdraw(NodeBits nodes);

  /// Removes up to `most` of the first spares, all from one word. None only if none are left.
  NodeBits take(std::uint32_t most) {
    while (head_ < entries_.size()) {
      Entry& entry = entries_[head_];
      if (word_withdrawn_[entry.nodes.word] > entry.ticket) drop_withdrawn(entry);
      const NodeBits taken{entry.nodes.word, lowest_nodes(entry.nodes.mask, most)};
      entry.nodes.mask ^= taken.mask;
      if (entry.nodes.mask == 0 && (head_ > 0 || !next_untouched_word())) ++head_;
      if (taken.mask != 0) return taken;
    }
    return {0, 0};
  }

 private:
  /// Tickets only ever rise, also across trajectories, so nothing needs to be cleared. A node's
  /// entry counts if its ticket is later than the node's last withdrawal.
  struct Entry {
    std::uint64_t ticket;
    NodeBits nodes;
  };

  void add_with_care(NodeBits nodes, double now);
  void make_room();
  void drop_withdrawn(Entry& entry) const;
  bool next_untouched_word();

  std::vector<Entry> entries_;  // entry 0 walks through the nodes that were idle from the start
  std::size_t head_ = 0;
  std::uint64_t ticket_ = 0;
  double last_added_ = 0;  // NaN if the next entry cannot share the last one's ticket
  std::uint32_t nodes_;
  std::vector<std::uint64_t> node_withdrawn_;
  std::vector<std::uint64_t> word_withdrawn_;
};

}  // namespace faultline
