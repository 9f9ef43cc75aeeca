#pragma once

#include "faultline/topology/graph.hpp"

namespace faultline::fabric {

/// A one-way connection between two terminals.
struct Connection {
  Id from;
  Id to;
};

/// Paths with consecutive numbers that share their first and last arc. Each arc between those is a
/// fixed stride from its counterpart in the path before.
struct PathRun {
  Id paths = 1;
  std::array<Id, 4> strides{};
};

/// The arcs that a flow crosses, or the directed cuts.
class Path {
 public:
  static constexpr std::size_t most_steps = 18;  // of a detour through all 8 levels of a BCube

  void clear() { size_ = 0; }
  void add(Id step) { steps_[size_++] = step; }
  [[nodiscard]] std::span<const Id> steps() const { return {steps_.data(), size_}; }

  /// Makes it the next path of its run.
  void advance(const PathRun& run) {
    for (std::size_t i = 0; i < run.strides.size(); ++i) steps_[i + 1] += run.strides[i];
  }

 private:
  std::array<Id, most_steps> steps_;
  std::size_t size_ = 0;
};

/// Paths are numbered with the shortest first, and the detours after them.
struct PathCount {
  Id shortest;
  Id all;
};

class Topology {
 public:
  virtual ~Topology() = default;

  [[nodiscard]] virtual PathCount paths(Connection connection) const = 0;

  /// Writes a path's arcs. Returns false if the fabric is only partly built and lacks that path.
  virtual bool path(Connection connection, Id number, Path& arcs) const = 0;

  /// Returns the run that begins with this path, so that a search can pass over it quickly.
  [[nodiscard]] virtual PathRun run_from(Connection /*connection*/, Id /*number*/) const {
    return {};
  }

  /// A zone is a set of links, such that all paths of a connection cross the same zones. Faults
  /// whose flows share no zone cannot affect one another. By default all links are one zone.
  [[nodiscard]] virtual Id zone_of(Id /*link*/) const { return 0; }
  virtual void zones_crossed(Connection /*connection*/, Path& crossed) const {
    crossed.clear();
    crossed.add(0);
  }

  /// Chooses a path for each queue pair of each connection, so that links are loaded evenly. The
  /// default is a local search, which a topology may replace with an exact method.
  [[nodiscard]] virtual std::vector<Id> spread(std::span<const Connection> connections,
                                               Id queue_pairs) const;

  /// Writes the cuts that a connection crosses. A cut is a set of links of which each of its paths
  /// uses one. The two directions of a cut are numbered like those of a link.
  virtual void cuts_crossed(Connection connection, Path& directed_cuts) const = 0;

  /// Returns the cuts that contain the link. The second may be `none`.
  [[nodiscard]] virtual std::array<Id, 2> cuts_with(Id link) const = 0;

  /// Returns the key by which a topology-aware ring orders its places.
  [[nodiscard]] virtual std::uint64_t ring_order(Id place, Id /*nic*/) const { return place; }

  Graph graph;
  Id cuts = 0;
  Id zones = 1;
  Id breadth = 0;  // this many consecutive paths cover all exits of a terminal and its switches
};

}  // namespace faultline::fabric
