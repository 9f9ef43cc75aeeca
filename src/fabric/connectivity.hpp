#pragma once

#include "fabric/blueprint.hpp"
#include "fabric/health.hpp"
#include "fabric/id_set.hpp"

namespace faultline::fabric {

Backbone backbone_of(const Graph& graph);

/// Tracks which nodes are cut off: those with a terminal that has no working link to the main part
/// of the fabric. The main part is the connected component with the most leaves, and among equals
/// the one with the first leaf.
class Connectivity {
 public:
  Connectivity(const Blueprint& blueprint, const Health& health);

  void clear();

  /// Call this after the element went down or came back. Returns the nodes whose state changed.
  std::span<const Id> update(const Element& element);

  /// Whether the last update may have changed what is reachable beyond the element's own links.
  [[nodiscard]] bool changed_far_away() const { return were_stranded_ != stranded_.all(); }

  /// Whether all vertices that forward and are alive can reach one another.
  [[nodiscard]] bool is_whole() const { return stranded_.all().empty(); }

  [[nodiscard]] bool cut_off(Id node) const { return cut_off_.has(node); }
  [[nodiscard]] bool reachable(Id terminal) const { return !unreachable_.has(terminal); }

  /// Returns the arcs of a shortest working path between two reachable terminals. It searches the
  /// whole graph, so use it only when the topology's own paths are all broken.
  std::span<const Id> any_path(Connection connection);

 private:
  [[nodiscard]] bool attached(Id terminal) const;
  [[nodiscard]] bool on_backbone(Id vertex) const;
  [[nodiscard]] bool is_leaf(Id vertex) const;

  template <class Goal>
  bool search(Id start, Goal goal);
  void examine(Id vertex);
  [[nodiscard]] bool root_has_majority() const;  // true only if it surely reaches most leaves
  void find_main_part();
  void review_nodes_on(Id vertex);
  void review_node(Id terminal);

  const Blueprint& blueprint_;
  const Graph& graph_;
  const Health& health_;
  IdSet stranded_;      // vertices that forward and are alive, outside the main part
  IdSet cut_off_;       // nodes
  IdBits unreachable_;  // terminals that are down or have no link to the main part
  bool root_lost_ = false;

  // Scratch space.
  IdSet seen_;
  IdSet examined_;
  std::vector<Id> came_by_;
  std::vector<Id> were_stranded_;
  std::vector<Id> changed_;
  std::vector<Id> path_;
};

}  // namespace faultline::fabric
