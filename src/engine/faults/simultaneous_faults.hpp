#pragma once

#include <functional>
#include <vector>

#include "engine/cluster/node_set.hpp"
#include "engine/event_log.hpp"
#include "engine/fault.hpp"
#include "faultline/engine/model.hpp"
#include "faultline/random/sparse_shuffle.hpp"

namespace faultline {

/// Faults that come together, at one instant: the nodes of a burst, the neighbours that a fault
/// spreads to, the units that a restart wears out, and the nodes that are in repair today. Bursts
/// and spread are seeded by the acceptance draw of their cause, so they change no other fault.
class SimultaneousFaults {
 public:
  SimultaneousFaults(const Model& model, EventLog& log);

  void restart(TrajectoryKey key);

  [[nodiscard]] bool empty() const { return faults_.empty(); }

  Fault pop() {
    const Fault fault = faults_.back();
    faults_.pop_back();
    return fault;
  }

  void add(const Fault& fault) { faults_.push_back(fault); }
  void add_burst(const Candidate& cause);
  void add_spread(const Candidate& cause);

  /// A fault of this instant has spread to two neighbours in a rack, one of which holds the copy
  /// of the other's checkpoint.
  [[nodiscard]] bool spread_to_copy(double now) const { return spread_to_copy_at_ == now; }

  [[nodiscard]] bool has_fatigue() const { return !fatigue_.empty(); }

  /// Adds a fault for each unit that one more thermal cycle would break, in the job or not.
  void add_fatigue();

  /// The same among the GPUs of one job.
  using NodeOfGpu = std::function<std::uint32_t(std::uint32_t)>;
  void add_fatigue(std::uint32_t gpus, const NodeOfGpu& node_at);

 private:
  void add(std::uint32_t mode, std::uint32_t node);
  void add_at_random(std::uint32_t mode, NodeSet among, double count, SmallStream& stream);
  void add_adjacent(std::uint32_t mode, NodeSet among, double count, SmallStream& stream);

  const Model& model_;
  EventLog& log_;
  struct Fatigue {
    std::uint32_t mode;
    double survivors;  // cycles of single units before the next that breaks one
  };

  template <class Break>
  void wear(Fatigue& fatigue, std::uint32_t units, Break break_unit);

  std::vector<Fatigue> fatigue_;
  SmallStream cycles_;
  double spread_to_copy_at_ = never;
  SparseShuffle shuffle_;
  std::vector<Fault> faults_;
};

}  // namespace faultline
