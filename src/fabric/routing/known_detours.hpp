#pragma once

#include <algorithm>

#include "faultline/topology/topology.hpp"

namespace faultline::fabric {

/// Remembers each flow's first open path, with an arc that blocked each path before it. To check
/// those arcs again takes a fraction of the time of a search, and gives the same answer.
class KnownDetours {
 public:
  KnownDetours(const Topology& topology, std::size_t flows)
      : topology_(topology), slots_(flows, none) {}

  /// Returns the flow's known detour if all paths before it are still blocked, or else null.
  template <class Blocks>
  [[nodiscard]] const Path* recall(Id flow, Blocks blocks) const {
    if (slots_[flow] == none) return nullptr;
    const Detour& detour = detours_[slots_[flow]];
    for (const Id arc : detour.obstacles.steps()) {
      if (!blocks(arc)) return nullptr;
    }
    return &detour.path;
  }

  /// Returns the first path from `number` on with no arc that blocks, or null if there is none
  /// nearby. A flow must always begin at the same number.
  template <class Blocks>
  const Path* search(Id flow, Connection connection, Id number, Blocks blocks) {
    const Id count = topology_.paths(connection).all;
    Detour found{.flow = flow, .obstacles = {}, .path = {}};
    for (Id left = std::min(count, topology_.breadth); left > 0; --left) {
      const bool exists = topology_.path(connection, number, found.path);
      number = number + 1 == count ? 0 : number + 1;
      if (!exists) continue;
      const auto arcs = found.path.steps();
      const auto obstacle = std::ranges::find_if(arcs, blocks);
      if (obstacle == arcs.end()) return &keep(found).path;
      if (std::ranges::count(found.obstacles.steps(), *obstacle) > 0) continue;
      if (found.obstacles.steps().size() == Path::most_steps) break;
      found.obstacles.add(*obstacle);
    }
    return nullptr;
  }

 private:
  struct Detour {
    Id flow;
    Path obstacles;
    Path path;
  };

  /// When full it starts afresh, as most of what it holds is then of faults that are long repaired.
  const Detour& keep(const Detour& detour) {
    Id& slot = slots_[detour.flow];
    if (slot != none) return detours_[slot] = detour;
    if (detours_.size() == most_detours) {
      for (const Detour& old : detours_) slots_[old.flow] = none;
      detours_.clear();
    }
    slot = static_cast<Id>(detours_.size());
    return detours_.emplace_back(detour);
  }

  static constexpr std::size_t most_detours = 1 << 14;  // 2.7 MB

  const Topology& topology_;
  std::vector<Id> slots_;  // each flow's index in detours_, or none
  std::vector<Detour> detours_;
};

}  // namespace faultline::fabric
