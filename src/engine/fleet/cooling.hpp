#pragma once

#include <algorithm>
#include <functional>
#include <set>
#include <tuple>
#include <vector>

#include "engine/fault.hpp"
#include "engine/slowdown_cause.hpp"
#include "engine/sparse_table.hpp"

namespace faultline {

/// The cooling faults that wait for repair, and what they do to the racks that they heat. Where
/// several overlap, the worst counts.
class Cooling {
 public:
  explicit Cooling(const Model& model) : model_(model) {
    for (std::uint32_t index = 0; index < model.modes.size(); ++index) {
      const Mode& mode = model.modes[index];
      const bool cools = mode.impairs && !mode.of_network;
      if (cools) modes_.push_back(index);
      failed_.emplace_back(cools ? mode.sites : 0);
    }
  }

  void restart() {
    for (const std::uint32_t mode : modes_) failed_[mode].forget();
    throttling_.clear();
  }

  bool has(const Fault& fault) { return failed(fault.mode, fault.first_node); }

  void fail(const Fault& fault) {
    failed(fault.mode, fault.first_node) = true;
    suspect(fault.mode, fault.first_node);
  }

  void mend(const Fault& fault) { failed(fault.mode, fault.first_node) = false; }

  /// The job has taken the node, which may be a hot one.
  void note_taken(std::uint32_t node) {
    for (const std::uint32_t mode : modes_) {
      if (failed(mode, node)) suspect(mode, node - node % model_.modes[mode].nodes_per_site);
    }
  }

  /// Thins a candidate from the hazard of the hottest state to that of its node now.
  [[gnu::noinline]] bool bears(const Mode& mode, const Candidate& candidate, bool busy) {
    const std::uint32_t node = candidate.fault.first_node;
    double heats = 0;
    std::size_t first_point = 0;
    for (const std::uint32_t index : modes_) {
      const Mode& cooler = model_.modes[index];
      if (cooler.heats <= heats || !failed(index, node)) continue;
      heats = cooler.heats;
      first_point = cooler.first_point;
    }
    const std::size_t point = first_point + inlet_of(node);
    return mode.heat_shares[2 * point + (busy ? 1 : 0)].happens(mix(candidate.luck + golden_step));
  }

  /// Over the pace of the job when all is well. The most throttled rack sets it.
  template <class JobHolds>
  SlowdownCause slowdown(JobHolds job_holds) {
    for (; !throttling_.empty(); throttling_.erase(throttling_.begin())) {
      const auto [factor, mode, node] = *throttling_.begin();
      if (failed(mode, node) && job_holds(Fault{mode, 0, node, Fault::no_clock})) {
        return {factor, mode};
      }
    }
    return {};
  }

 private:
  bool& failed(std::uint32_t mode, std::uint32_t node) {
    return failed_[mode].at(node / model_.modes[mode].nodes_per_site, [] { return false; });
  }

  [[nodiscard]] std::size_t inlet_of(std::uint32_t node) const {
    return model_.heat->inlets == 1 ? 0 : node / model_.nodes_per_rack % model_.heat->inlets;
  }

  [[gnu::noinline]] void suspect(std::uint32_t mode_index, std::uint32_t first_node) {
    const Mode& mode = model_.modes[mode_index];
    const std::uint32_t end = std::min(first_node + mode.nodes_per_site, model_.nodes);
    double pace = 1;
    std::uint32_t node = first_node;
    for (std::size_t rack = 0; rack < model_.heat->inlets && node < end; ++rack) {
      pace = std::max(pace, model_.heat->points[mode.first_point + inlet_of(node)].pace);
      node += model_.nodes_per_rack;
    }
    const double factor = pace / model_.power->point.pace;
    if (factor > 1) throttling_.emplace(factor, mode_index, first_node);
  }

  const Model& model_;
  std::vector<std::uint32_t> modes_;       // that are of the cooling
  std::vector<SparseTable<bool>> failed_;  // by mode and site

  /// Factor, mode and first node of each fault that may slow the job. One that no longer does is
  /// dropped when it comes to the front.
  std::set<std::tuple<double, std::uint32_t, std::uint32_t>, std::greater<>> throttling_;
};

}  // namespace faultline
