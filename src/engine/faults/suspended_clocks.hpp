#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <vector>

#include "engine/fault.hpp"

namespace faultline {

/// The ageing clocks of units that cannot fail for now. Once they are many, those that must wait
/// for a repair or for the job are filed by node, so that an event looks at few of them.
class SuspendedClocks {
 public:
  explicit SuspendedClocks(const Model& model) : modes_(model.cluster.modes) {}

  void clear() {
    at_hand_.clear();
    filed_.clear();
  }

  void add(const Fault& fault) { at_hand_.push_back(fault); }

  /// Drops the clocks that are not filed and for which `resumes` is true.
  template <class Resumes>
  void resume(Resumes resumes) {
    std::erase_if(at_hand_, resumes);
  }

  /// False if resume() would drop none, and there are too few to file.
  template <class Resumes>
  [[nodiscard]] bool need_review(Resumes resumes) const {
    if (!filed_.empty()) return true;
    bool any = are_many();
    for (const Fault& fault : at_hand_) any |= resumes(fault);
    return any;
  }

  [[nodiscard]] bool any() const { return !at_hand_.empty() || !filed_.empty(); }

  [[nodiscard]] bool are_many() const { return at_hand_.size() > 16; }

  template <class WaitsForNode>
  void set_aside(WaitsForNode waits_for_node) {
    std::erase_if(at_hand_, [&](const Fault& fault) {
      if (!waits_for_node(fault)) return false;
      const std::uint32_t size = modes_[fault.mode].nodes_per_site;
      filed_[size].emplace(fault.first_node, fault);
      return true;
    });
  }

  /// Brings back the filed clocks of every unit that the node is or lies in.
  void recall(std::uint32_t node) {
    for (auto& [size, by_node] : filed_) {
      const auto [first, end] = by_node.equal_range(node - node % size);
      std::for_each(first, end, [&](const auto& entry) { add(entry.second); });
      by_node.erase(first, end);
    }
  }

 private:
  const std::vector<Mode>& modes_;
  std::vector<Fault> at_hand_;
  std::map<std::uint32_t, std::multimap<std::uint32_t, Fault>> filed_;  // by size and first node
};

}  // namespace faultline
