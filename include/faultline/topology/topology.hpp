#pragma once

#include "faultline/topology/graph.hpp"

namespace faultline::fabric {

/// Between two terminals.
struct Connection {
  Id from;
  Id to;
};

/// The arcs that a flow crosses, or the directed cuts.
class Path {
 public:
  void clear() { size_ = 0; }
  void add(Id step) { steps_[size_++] = step; }
  [[nodiscard]] std::span<const Id> steps() const { return {steps_.data(), size_}; }

 private:
  std::array<Id, 18> steps_;  // a detour through all 8 levels of a BCube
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

  /// False if that path lacks a part because the fabric is not full.
  virtual bool path(Connection connection, Id number, Path& arcs) const = 0;

  /// A path for each queue pair of each connection, so that the links are loaded evenly. A
  /// topology that knows no exact way leaves it to a local search.
  [[nodiscard]] virtual std::vector<Id> spread(std::span<const Connection> connections,
                                               Id queue_pairs) const;

  /// A cut is a set of links of which every path of some connections needs one. Its directions
  /// are numbered like those of a link.
  virtual void cuts_crossed(Connection connection, Path& directed_cuts) const = 0;

  /// The second may be `none`.
  [[nodiscard]] virtual std::array<Id, 2> cuts_with(Id link) const = 0;

  /// A ring that knows the topology visits places in this order.
  [[nodiscard]] virtual std::uint64_t ring_order(Id place, Id /*nic*/) const { return place; }

  Graph graph;
  Id cuts = 0;
  Id breadth = 0;  // so many paths in a row try every way out of a terminal and its switches
};

}  // namespace faultline::fabric
