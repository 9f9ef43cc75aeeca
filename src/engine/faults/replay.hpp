#pragma once

#include <algorithm>
#include <cmath>

#include "engine/event_heap.hpp"
#include "faultline/core/arithmetic.hpp"
#include "faultline/random/permutation.hpp"

namespace faultline {

/// Replays the faults of a log in a loop, from a random start. A larger cluster is covered with
/// copies of the log. The nodes of all copies are mapped to the cluster's at random: shuffled, or
/// rotated so that neighbours stay neighbours.
class Replay {
 public:
  explicit Replay(const Model& model)
      : plan_(model.cluster.replay),
        nodes_(model.cluster.nodes),
        start_(-model.cluster.warmup),
        copies_(plan_.entries.empty() ? 0 : divide_up(nodes_, plan_.nodes)),
        mapping_(std::max(1U, copies_ * plan_.nodes)) {}

  /// With `leads_up_to_zero` the log reaches its random start at time 0, and otherwise at the start
  /// of the warm-up.
  void restart(TrajectoryKey key, bool leads_up_to_zero = false) {
    static constexpr Purpose purpose("replay");
    if (copies_ == 0) return;
    Stream stream(key, purpose);
    mapping_.shuffle(stream.next());
    cursors_.clear();
    turns_.clear();
    while (plan_.step > 0 && turns_.size() < copies_) {
      turns_.push_back(plan_.step *
                       choose(stream.next(), divide_up(plan_.nodes, plan_.step)).index);
    }
    double offset = 0;
    for (std::uint32_t copy = 0; copy < copies_; ++copy) {
      if (copy == 0 || !plan_.together) {
        offset = open_uniform(stream.next()) * plan_.span;
        if (leads_up_to_zero)
          offset = plan_.span + std::fmod(offset + start_ - plan_.span, plan_.span);
      }
      const auto first =
          std::partition_point(plan_.entries.begin(), plan_.entries.end(),
                               [&](const LogEntry& entry) { return entry.time < offset; });
      push({0, start_ - offset, copy, static_cast<std::uint32_t>(first - plan_.entries.begin())});
    }
  }

  [[nodiscard]] double next_time() const { return cursors_.next_time(); }

  /// Gives nothing if the cluster lacks the node of the log's entry.
  std::optional<Fault> pop() {
    const Cursor cursor = cursors_.pop();
    const LogEntry& entry = plan_.entries[cursor.entry];
    push({0, cursor.origin, cursor.copy, cursor.entry + 1});
    const std::uint32_t first = cursor.copy * plan_.nodes;
    const std::uint32_t node = plan_.step > 0
                                   ? first + (entry.node + turns_[cursor.copy]) % plan_.nodes
                                   : mapping_.at(first + entry.node);
    if (node >= nodes_) return std::nullopt;
    return Fault{entry.mode, node, node, FaultOrigin::log_entry(cursor.entry)};
  }

 private:
  struct Cursor {
    double time;
    double origin;  // when this round of the log began
    std::uint32_t copy;
    std::uint32_t entry;
  };

  void push(Cursor cursor) {
    if (cursor.entry == plan_.entries.size())
      cursor = {0, cursor.origin + plan_.span, cursor.copy, 0};
    cursor.time = cursor.origin + plan_.entries[cursor.entry].time;
    cursors_.push(cursor);
  }

  const ReplayPlan& plan_;
  std::uint32_t nodes_;
  double start_;
  std::uint32_t copies_;
  Permutation mapping_;
  std::vector<std::uint32_t> turns_;  // by copy: its rotation, if nodes are not shuffled
  EventHeap<Cursor> cursors_;
};

}  // namespace faultline
