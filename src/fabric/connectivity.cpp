#include "fabric/connectivity.hpp"

namespace faultline::fabric {

Backbone backbone_of(const Graph& graph) {
  Backbone tree{graph.servers_forward ? graph.terminals() : graph.vertices() - 1,
                std::vector<Id>(graph.vertices(), none)};
  std::vector<Id> queue{tree.root};
  for (std::size_t next = 0; next < queue.size(); ++next) {
    for (const Id arc : graph.leaving[queue[next]]) {
      const Id vertex = graph.head(arc);
      if (!graph.forwards(vertex) || vertex == tree.root || tree.arc_to_root[vertex] != none) {
        continue;
      }
      tree.arc_to_root[vertex] = arc ^ 1;
      queue.push_back(vertex);
    }
  }
  return tree;
}

Connectivity::Connectivity(const Blueprint& blueprint, const Health& health)
    : blueprint_(blueprint),
      graph_(blueprint.graph()),
      health_(health),
      stranded_(graph_.vertices()),
      cut_off_(graph_.places),
      unreachable_(graph_.terminals()),
      seen_(graph_.vertices()),
      examined_(graph_.vertices()),
      came_by_(graph_.vertices()) {}

void Connectivity::clear() {
  stranded_.clear();
  cut_off_.clear();
  unreachable_.clear();
  root_lost_ = false;
}

bool Connectivity::attached(Id terminal) const {
  const auto arcs = graph_.leaving[terminal];
  return std::any_of(arcs.begin(), arcs.end(), [&](Id arc) {
    return health_.works_but_for(link_of(arc), terminal) && !stranded_.has(graph_.head(arc));
  });
}

bool Connectivity::on_backbone(Id vertex) const {
  const Backbone& tree = blueprint_.backbone;
  while (vertex != tree.root && health_.works(link_of(tree.arc_to_root[vertex]))) {
    vertex = graph_.head(tree.arc_to_root[vertex]);
  }
  return vertex == tree.root;
}

bool Connectivity::is_leaf(Id vertex) const {
  return vertex >= graph_.terminals() && vertex < graph_.tier_switches[1];
}

/// Searches breadth first. If it finds no goal, `seen_` holds every forwarding vertex it can reach.
template <class Goal>
bool Connectivity::search(Id start, Goal goal) {
  seen_.clear();
  seen_.add(start);
  for (std::size_t next = 0; next < seen_.all().size();) {
    const auto arcs = graph_.leaving[seen_.all()[next++]];
    for (std::size_t index = arcs.size(); index-- > 0;) {  // uplinks come last
      const Id arc = arcs[index];
      const Id vertex = graph_.head(arc);
      if (!health_.works(link_of(arc)) || seen_.has(vertex)) continue;
      came_by_[vertex] = arc;
      if (goal(vertex)) return true;
      if (graph_.forwards(vertex)) seen_.add(vertex);
    }
  }
  return false;
}

/// Marks the vertex and all that it reaches as stranded, unless it reaches the root.
void Connectivity::examine(Id vertex) {
  if (!graph_.forwards(vertex) || !health_.alive(vertex) || stranded_.has(vertex)) return;
  const auto rooted = [&](Id other) {
    return graph_.forwards(other) && (examined_.has(other) || on_backbone(other));
  };
  if (rooted(vertex)) return;
  IdSet& found = search(vertex, rooted) ? examined_ : stranded_;
  for (const Id other : seen_.all()) found.add(other);
}

bool Connectivity::root_has_majority() const {
  Id lost = 0;
  for (const Id vertex : stranded_.all()) lost += is_leaf(vertex) ? 1U : 0U;
  for (const OpenFault& fault : health_.faults()) lost += is_leaf(fault.element.vertex) ? 1U : 0U;
  return 2 * lost < graph_.tier_switches[1] - graph_.terminals();
}

void Connectivity::find_main_part() {
  const auto nowhere = [](Id /*vertex*/) { return false; };
  stranded_.clear();
  examined_.clear();
  Id main = none;
  std::ptrdiff_t most = 0;
  for (Id leaf = graph_.terminals(); is_leaf(leaf); ++leaf) {
    if (!health_.alive(leaf) || examined_.has(leaf)) continue;
    search(leaf, nowhere);
    for (const Id vertex : seen_.all()) examined_.add(vertex);
    const auto leaves =
        std::count_if(seen_.all().begin(), seen_.all().end(), [&](Id v) { return is_leaf(v); });
    if (leaves > most) main = leaf;
    most = std::max(most, leaves);
  }
  seen_.clear();
  if (main != none) search(main, nowhere);
  for (Id vertex = 0; vertex < graph_.vertices(); ++vertex) {
    if (graph_.forwards(vertex) && health_.alive(vertex) && !seen_.has(vertex)) {
      stranded_.add(vertex);
    }
  }
  root_lost_ = !seen_.has(blueprint_.backbone.root);
}

std::span<const Id> Connectivity::update(const Element& element) {
  changed_.clear();
  examined_.clear();
  were_stranded_ = stranded_.all();
  if (!root_lost_) {
    stranded_.clear();
    for (const Id vertex : were_stranded_) examine(vertex);
    // Only the element's neighbours can have lost their path to the root.
    element.each_link(graph_, [&](Id link) {
      examine(graph_.links[link].lower);
      examine(graph_.links[link].upper);
    });
  }
  if (root_lost_ || !root_has_majority()) find_main_part();

  element.each_link(graph_, [&](Id link) { review_node(graph_.links[link].lower); });
  for (const Id vertex : were_stranded_) review_nodes_on(vertex);
  for (const Id vertex : stranded_.all()) review_nodes_on(vertex);
  return changed_;
}

void Connectivity::review_nodes_on(Id vertex) {
  if (!is_leaf(vertex)) return;
  for (const Id arc : graph_.leaving[vertex]) review_node(graph_.head(arc));
}

void Connectivity::review_node(Id terminal) {
  if (terminal >= graph_.terminals()) return;
  const bool is_attached = attached(terminal);
  unreachable_.set(terminal, !is_attached || !health_.alive(terminal));
  const Id each = graph_.terminals_per_place();
  const Id place = terminal / each;
  const Id node = blueprint_.node_at[place];
  if (node >= blueprint_.cluster_nodes || is_attached != cut_off_.has(node)) return;
  if (!cut_off_.add(node)) {
    for (Id other = place * each; other < (place + 1) * each; ++other) {
      if (!attached(other)) return;
    }
    cut_off_.remove(node);
  }
  changed_.push_back(node);
}

std::span<const Id> Connectivity::any_path(Connection connection) {
  path_.clear();
  if (!search(connection.from, [&](Id vertex) { return vertex == connection.to; })) return path_;
  for (Id vertex = connection.to; vertex != connection.from; vertex = graph_.tail(path_.back())) {
    path_.push_back(came_by_[vertex]);
  }
  std::reverse(path_.begin(), path_.end());
  return path_;
}

}  // namespace faultline::fabric
