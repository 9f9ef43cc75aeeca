#pragma once

#include <algorithm>
#include <vector>

#include "engine/cluster/touched_nodes.hpp"
#include "engine/fault.hpp"

namespace faultline {

/// Since when each unit has been out. Before time 0 there is no job, so nothing else matters.
class UnitsOut {
 public:
  explicit UnitsOut(const Model& model) : model_(model), group_of_(model.cluster.modes.size()) {
    groups_.resize(level_count);
    for (std::size_t index = 0; index < model.cluster.modes.size(); ++index) {
      const Mode& mode = model.cluster.modes[index];
      if (!mode.repaired) continue;
      group_of_[index] = mode.impairs ? groups_.size() : static_cast<std::size_t>(mode.level);
      if (mode.impairs) groups_.emplace_back();
      Group& group = groups_[group_of_[index]];
      if (group.sites > 0) continue;
      const std::uint32_t sites = mode.burst ? model.cluster.nodes : mode.sites;
      group = {sites, mode.nodes_taken, std::vector(sites, never), TouchedNodes(sites)};
    }
  }

  void restart() {
    for (Group& group : groups_) {
      if (!group.touched.are_all_listed()) std::ranges::fill(group.since, never);
      for (const std::uint32_t site : group.touched.listed()) group.since[site] = never;
      group.touched.clear();
    }
  }

  /// Modes are of one group if they take out the same units. The first groups are the levels.
  [[nodiscard]] std::size_t groups() const { return groups_.size(); }
  [[nodiscard]] std::size_t group_of(std::uint32_t mode) const { return group_of_[mode]; }
  [[nodiscard]] std::uint32_t sites_in(std::size_t group) const { return groups_[group].sites; }

  /// When the fault's unit went out, or `never` while it works.
  [[nodiscard]] double since(const Fault& fault) const {
    return groups_[group_of_[fault.mode]].since_of(fault.first_node);
  }

  void set_since(const Fault& fault, double time) {
    Group& group = groups_[group_of_[fault.mode]];
    const std::uint32_t site = fault.first_node / group.nodes_per_site;
    group.since[site] = time;
    group.touched.note(site);
  }

  /// Neither the fault's unit nor one around it is out.
  [[nodiscard]] bool in_service(const Fault& fault) const {
    const Mode& mode = model_.cluster.modes[fault.mode];
    if (since(fault) < never) return false;
    for (auto level = static_cast<std::size_t>(mode.level); level < level_count; ++level) {
      if (mode.of_network || groups_[level].sites == 0) continue;
      if (groups_[level].since_of(fault.first_node) < never) return false;
    }
    return true;
  }

 private:
  struct Group {
    std::uint32_t sites = 0;
    std::uint32_t nodes_per_site = 1;
    std::vector<double> since{};  // by site
    TouchedNodes touched{0};

    [[nodiscard]] double since_of(std::uint32_t node) const { return since[node / nodes_per_site]; }
  };

  const Model& model_;
  std::vector<std::size_t> group_of_;  // by mode
  std::vector<Group> groups_;
};

/// A fault of the past. Its clock only marks it as one whose repair renews a clock.
inline Fault fault_in_past(const Model& model, std::uint32_t mode_index, std::uint32_t unit) {
  const Mode& mode = model.cluster.modes[mode_index];
  const bool ages = mode.lifetime && !mode.memoryless() && !mode.burst;
  return {mode_index, unit, mode.first_node_of(unit),
          ages ? FaultOrigin::ageing_clock(0) : FaultOrigin{}};
}

/// Before time 0 the lender has the highest nodes.
inline bool lies_with_lender(const Model& model, const Fault& fault) {
  const Mode& mode = model.cluster.modes[fault.mode];
  return mode.takes_single_nodes() &&
         fault.first_node >= model.cluster.nodes - model.job.pools.borrowed;
}

}  // namespace faultline
