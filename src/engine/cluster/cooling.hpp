#pragma once

#include <algorithm>
#include <vector>

#include "engine/fault.hpp"
#include "engine/sparse_table.hpp"

namespace faultline {

/// The cooling faults that wait for repair, and how hot they make their racks. Where several
/// overlap, the worst counts.
class Cooling {
 public:
  explicit Cooling(const ClusterModel& cluster) : cluster_(cluster) {
    for (std::uint32_t index = 0; index < cluster.modes.size(); ++index) {
      const Mode& mode = cluster.modes[index];
      if (mode.of_cooling()) modes_.push_back(index);
      failed_.emplace_back(mode.of_cooling() ? mode.sites : 0);
    }
  }

  void restart() {
    for (const std::uint32_t mode : modes_) failed_[mode].forget();
  }

  [[nodiscard]] const std::vector<std::uint32_t>& modes() const { return modes_; }

  /// Whether a fault of that cooling mode heats the node.
  bool& failed(std::uint32_t mode, std::uint32_t node) {
    return failed_[mode].at(node / cluster_.modes[mode].nodes_per_site, [] { return false; });
  }

  /// Thins a candidate from the hazard at the highest temperature to that of its node now.
  [[gnu::noinline]] bool accepts(const Mode& mode, const Candidate& candidate, bool busy) {
    const std::uint32_t node = candidate.fault.first_node;
    double heats = 0;
    std::size_t first_point = 0;
    for (const std::uint32_t index : modes_) {
      const Mode& cooler = cluster_.modes[index];
      if (cooler.heats <= heats || !failed(index, node)) continue;
      heats = cooler.heats;
      first_point = cooler.first_point;
    }
    const std::size_t point = first_point + inlet_of(node);
    return mode.heat_shares[2 * point + (busy ? 1 : 0)].happens(
        mix(candidate.acceptance_draw + golden_step));
  }

  /// The time that an hour of work takes on the node: with working cooling if `first_point` is 0,
  /// and otherwise under the fault whose Mode::first_point that is.
  [[nodiscard]] double pace_of(std::uint32_t node, std::size_t first_point) const {
    return cluster_.heat->points[first_point + inlet_of(node)].pace;
  }

 private:
  [[nodiscard]] std::size_t inlet_of(std::uint32_t node) const {
    const std::size_t inlets = cluster_.heat->inlets;
    return inlets == 1 ? 0 : node / cluster_.nodes_per_rack % inlets;
  }

  const ClusterModel& cluster_;
  std::vector<std::uint32_t> modes_;       // those that are of the cooling
  std::vector<SparseTable<bool>> failed_;  // by mode and site
};

}  // namespace faultline
