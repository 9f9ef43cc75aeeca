#pragma once

#include <array>
#include <vector>

#include "engine/cluster/node_set.hpp"
#include "engine/cluster/reactivated_nodes.hpp"
#include "engine/cluster/repair_task.hpp"
#include "engine/event_heap.hpp"
#include "engine/fleet/plain_fleet.hpp"
#include "engine/fleet/repair_shop.hpp"
#include "engine/fleet/spare_queue.hpp"

namespace faultline {

/// The fleet of the fast loop for independent crashes. Bit sets say which nodes are out of service
/// and which the job holds; the others are spares.
class BitsetFleet : public PlainFleet {
 public:
  explicit BitsetFleet(const Model& model);

  /// Makes all nodes work, and gives the job the lowest. It resets only the words that changed.
  void restart(TrajectoryKey key);

  /// At time 0, hands the job the lowest-numbered working nodes.
  void start_job();

  /// Neither the fault's unit nor one around it is out of service.
  [[nodiscard]] bool in_service(const Mode& mode, const Fault& fault, double /*now*/) const {
    const Word& word = words_[fault.first_node / nodes_per_word];
    std::uint64_t out = word.down;
    if (mode.level != Level::node) [[unlikely]] {
      out = 0;
      for (std::size_t level = index(mode.level); level < level_count; ++level) {
        out |= word.out[level];
      }
    }
    return (out >> fault.first_node % nodes_per_word & 1) == 0;
  }

  [[nodiscard]] bool touches_job(const Mode& mode, const Fault& fault) const {
    std::uint64_t held = 0;
    for_each_word(mode, fault,
                  [&](NodeBits nodes) { held |= words_[nodes.word].held & nodes.mask; });
    return held != 0;
  }

  /// The job goes on holding its part of these nodes until they are sent to repair.
  void take_out(const Mode& mode, const Fault& fault, double /*now*/) {
    for_each_word(mode, fault, [&](NodeBits nodes) {
      Word& word = touch(nodes.word);
      const std::uint64_t working = nodes.mask & ~word.down;
      word.out[index(mode.level)] |= nodes.mask;
      word.down |= nodes.mask;
      nodes_out_ += count_nodes(working);
      if ((working & ~word.held) != 0) spares_.withdraw({nodes.word, working & ~word.held});
    });
    peak_nodes_out_ = std::max(peak_nodes_out_, nodes_out_);
  }

  void send_to_repair(const Fault& fault, double now) {
    release(fault);
    shop_.admit(fault, now);
  }

  /// Takes over a repair that is under way at time 0.
  void take_over(const Mode& mode, const RepairTask& task) {
    take_out(mode, task.fault, 0);
    release(task.fault);
    shop_.resume({task.time, task.fault});
  }

  [[nodiscard]] double next_repair() const { return shop_.next_time(); }
  void bring_repair_forward(double from, double to) { shop_.bring_forward(from, to); }

  Fault finish_repair(double now) {
    const Fault fault = shop_.finish();
    const Mode& mode = modes_[fault.mode];
    for_each_word(mode, fault, [&](NodeBits nodes) {
      Word& word = words_[nodes.word];
      word.out[index(mode.level)] &= ~nodes.mask;
      word.down = word.out[0] | word.out[1] | word.out[2] | word.out[3];
      reactivated_.note(nodes);
      const std::uint64_t working = nodes.mask & ~word.down;
      nodes_out_ -= count_nodes(working);
      if (working != 0) spares_.add({nodes.word, working}, now);
    });
    return fault;
  }

  /// Gives the job as many spares as it lacks or as there are. True if it then lacks none.
  bool top_up(double /*now*/) {
    while (shortfall_ > 0) {
      const NodeBits taken = spares_.take(shortfall_);
      if (taken.mask == 0) return false;
      hand_over(taken);
    }
    return true;
  }

  [[nodiscard]] bool holds(const Fault& fault) const {
    return touches_job(modes_[fault.mode], fault);
  }

  ReactivatedNodes& reactivated() { return reactivated_; }

  [[nodiscard]] std::uint32_t nodes_out() const { return nodes_out_; }

  /// The most nodes that were out at once since the job started.
  [[nodiscard]] std::uint32_t peak_nodes_out() const { return peak_nodes_out_; }

 private:
  struct alignas(64) Word {
    std::uint64_t held = 0;
    std::uint64_t down = 0;                        // out of service
    std::array<std::uint64_t, level_count> out{};  // through a fault of each level
    bool touched = false;
  };

  static std::size_t index(Level level) { return static_cast<std::size_t>(level); }

  template <class Visit>
  void for_each_word(const Mode& mode, const Fault& fault, Visit visit) const {
    const std::uint32_t first = fault.first_node;
    if (mode.nodes_per_site == 1) [[likely]] {
      return visit(NodeBits{first / nodes_per_word, std::uint64_t{1} << first % nodes_per_word});
    }
    NodeSet::from(first, mode.nodes_per_site, nodes_).for_each_word(visit);
  }

  /// Notes the word for the next restart, without a branch.
  Word& touch(std::uint32_t word_index) {
    Word& word = words_[word_index];
    touched_[touched_count_] = word_index;
    touched_count_ += word.touched ? 0 : 1;
    word.touched = true;
    return word;
  }

  void release(const Fault& fault) {
    for_each_word(modes_[fault.mode], fault, [&](NodeBits nodes) {
      Word& word = words_[nodes.word];
      shortfall_ += count_nodes(word.held & nodes.mask);
      word.held &= ~nodes.mask;
    });
  }

  void hand_over(NodeBits nodes) {
    reactivated_.note(nodes);
    touch(nodes.word).held |= nodes.mask;
    shortfall_ -= count_nodes(nodes.mask);
  }

  void reset_word(std::uint32_t word_index);
  void hand_over_spares_among(NodeBits nodes);

  const Model& model_;
  const Mode* modes_;
  std::uint32_t nodes_;
  std::uint32_t nodes_out_ = 0;
  std::uint32_t peak_nodes_out_ = 0;
  std::uint32_t shortfall_ = 0;
  std::vector<Word> words_;
  std::vector<std::uint32_t> touched_;
  std::size_t touched_count_ = 0;
  ReactivatedNodes reactivated_;
  SpareQueue spares_;
  RepairShop<EventHeap<Repair>> shop_;
};

}  // namespace faultline
