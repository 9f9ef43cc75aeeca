#pragma once

#include <vector>

#include "engine/event_log.hpp"
#include "engine/fault.hpp"
#include "engine/sparse_table.hpp"
#include "faultline/engine/model.hpp"
#include "faultline/random/alias_table.hpp"
#include "faultline/random/permutation.hpp"
#include "faultline/random/variate_stream.hpp"

namespace faultline {

/// Which nodes are lemons, and their excess faults of memoryless modes over a healthy node's. Those
/// are one Poisson process over all nodes that have ever been lemons, so that rare lemons with a
/// huge factor cost no more than their faults. It runs in the exposure of BadWeeks.
class Lemons {
 public:
  Lemons(const Model& model, EventLog& log);
  Lemons(const Lemons&) = delete;
  Lemons& operator=(const Lemons&) = delete;

  void restart(TrajectoryKey key) { restart(key, key); }

  /// The lemons are those of the trajectory `same_lemons`, and their faults are drawn from `key`.
  void restart(TrajectoryKey key, TrajectoryKey same_lemons);

  [[nodiscard]] bool present() const { return present_; }
  bool is_lemon(std::uint32_t node) { return present_ && state_of(node).lemon; }

  // The number of lemons at the start, and the node of each.
  [[nodiscard]] std::uint32_t first_count() const { return first_count_; }
  [[nodiscard]] std::uint32_t first(std::uint32_t place) const {
    return first_nodes_.empty() ? order_.at(place) : first_nodes_[place];
  }

  [[nodiscard]] double next_exposure() const { return next_exposure_; }

  /// The next excess candidate, or nothing if its node has been cured.
  std::optional<Candidate> pop(double now);

  [[nodiscard]] double next_onset() const { return next_onset_; }
  void begin_onset(double exposure);

  void repair(std::uint32_t node, double now);
  void replace(std::uint32_t node, double now, double exposure);

 private:
  struct State {
    bool lemon = false;
    bool listed = false;  // the Poisson process covers the node
  };

  State& state_of(std::uint32_t node) {
    return states_.at(node, [&] { return first_nodes_.empty() ? first_state_of(node) : State{}; });
  }

  [[gnu::noinline]] State first_state_of(std::uint32_t node);

  [[nodiscard]] std::uint32_t listed() const {
    return first_count_ + static_cast<std::uint32_t>(later_.size());
  }

  void draw_next(double after);
  void draw_onset(double after);
  void turn(std::uint32_t node, double now, double exposure);

  const Model& model_;
  EventLog& log_;
  bool present_;
  std::vector<std::uint32_t> modes_;
  AliasTable by_rate_;
  double rate_ = 0;  // of one lemon

  Permutation order_;  // its first places are the lemons at the start
  std::uint32_t first_count_ = 0;
  std::uint32_t looked_up_ = 0;             // nodes, in that order
  std::vector<std::uint32_t> first_nodes_;  // empty until all are in states_
  std::vector<std::uint32_t> later_;
  SparseTable<State> states_;
  double next_exposure_ = never;
  double next_onset_ = never;

  Distribution unit_exponential_ = Exponential{1};
  VariateStream gaps_{unit_exponential_, Purpose("gaps of lemons' faults")};
  VariateStream onset_gaps_{unit_exponential_, Purpose("gaps of lemons' onsets")};
  Stream faults_;
  Stream onsets_;
  Stream cures_;
};

}  // namespace faultline
