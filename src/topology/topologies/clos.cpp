// A Clos fabric has leaves, a row of spines for each pod and, with three tiers, a row of cores
// above the spines that have the same position in their pods. A fat-tree and a rail-optimised
// fabric differ only in the leaf that a NIC is cabled to.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "faultline/core/arithmetic.hpp"
#include "faultline/topology/topologies.hpp"
#include "topology/topologies/edge_colouring.hpp"

namespace faultline::fabric {
namespace {

class Clos final : public Topology {
 public:
  /// `block_of(place, nic)` numbers the NIC's leaf, or its pair of leaves.
  template <class BlockOf>
  Clos(const NetworkSizes& shape, BlockOf block_of)
      : ports_(static_cast<Id>(shape.nic_ports)),
        up_(static_cast<Id>(shape.up)),
        spine_up_(static_cast<Id>(shape.spine_up)),
        leaves_(static_cast<Id>(shape.leaves)),
        pod_leaves_(static_cast<Id>(shape.pod_leaves)),
        pods_(static_cast<Id>(shape.pods)) {
    graph.places = static_cast<Id>(shape.places);
    graph.nics = static_cast<Id>(shape.nics);
    graph.nic_ports = ports_;
    for (Id place = 0; place < graph.places; ++place) {
      for (Id nic = 0; nic < graph.nics; ++nic) {
        const Id leaf = block_of(place, nic) * ports_;
        attachments_.push_back({leaf, leaf / pod_leaves_});
      }
    }
    graph.links.reserve(static_cast<std::size_t>(shape.links()));
    cable();
    cuts = graph.terminals() + leaves_ + pods_;
    zones = leaves_ + pods_;
    breadth = ports_ + ports_ * ports_ * up_;
  }

  [[nodiscard]] PathCount paths(Connection connection) const override {
    const Attachment from = attachments_[connection.from];
    const Attachment to = attachments_[connection.to];
    const Id over_spines = ports_ * ports_ * up_;
    if (from.leaf == to.leaf) return {ports_, ports_ == 1 ? 1 : ports_ + over_spines};
    const Id count = from.pod == to.pod ? over_spines : over_spines * spine_up_;
    return {count, count};
  }

  bool path(Connection connection, Id number, Path& arcs) const override {
    const Attachment from = attachments_[connection.from];
    const Attachment to = attachments_[connection.to];
    arcs.clear();
    if (from.leaf == to.leaf) {
      if (number < ports_) {
        arcs.add(upward(connection.from * ports_ + number));
        arcs.add(downward(connection.to * ports_ + number));
        return true;
      }
      number -= ports_;
    }
    // The digits of the number, from the lowest: spine, port out, port in, core.
    const Id spine = number % up_;
    const Id rest = number / up_;
    const Id port_bits = ports_ - 1;
    const Id out = rest & port_bits;
    const Id in = rest >> port_bits & port_bits;
    arcs.add(upward(connection.from * ports_ + out));
    arcs.add(upward(leaf_uplink(from.leaf + out, spine)));
    if (from.pod != to.pod) {
      const Id core = rest >> 2 * port_bits;
      arcs.add(upward(spine_uplink(from.pod, spine, core)));
      arcs.add(downward(spine_uplink(to.pod, spine, core)));
    }
    arcs.add(downward(leaf_uplink(to.leaf + in, spine)));
    arcs.add(downward(connection.to * ports_ + in));
    return true;
  }

  /// The paths of a run differ only in their spine.
  [[nodiscard]] PathRun run_from(Connection connection, Id number) const override {
    const Attachment from = attachments_[connection.from];
    const Attachment to = attachments_[connection.to];
    if (from.leaf == to.leaf) {
      if (number < ports_) return {};
      number -= ports_;
    }
    const Id paths = up_ - number % up_;
    if (from.pod == to.pod) return {paths, {2, 2}};
    return {paths, {2, 2 * spine_up_, 2 * spine_up_, 2}};
  }

  /// The zones are all links of a leaf or pair of leaves, and the uplinks of a pod.
  [[nodiscard]] Id zone_of(Id link) const override {
    if (link < graph.tier_links[1]) return attachments_[link / ports_].leaf;
    if (link < graph.tier_links[2]) return (link - graph.tier_links[1]) / (up_ * ports_) * ports_;
    return leaves_ + (link - graph.tier_links[2]) / (up_ * spine_up_);
  }

  void zones_crossed(Connection connection, Path& crossed) const override {
    const Attachment from = attachments_[connection.from];
    const Attachment to = attachments_[connection.to];
    crossed.clear();
    crossed.add(from.leaf);
    crossed.add(to.leaf);
    if (from.pod == to.pod) return;
    crossed.add(leaves_ + from.pod);
    crossed.add(leaves_ + to.pod);
  }

  /// Queue pairs alternate between a NIC's ports. An edge colouring of the flows between leaves
  /// picks their spines, and one of the flows between spines picks their cores.
  [[nodiscard]] std::vector<Id> spread(std::span<const Connection> connections,
                                       Id queue_pairs) const override {
    std::vector<Id> numbers(connections.size() * queue_pairs);
    std::vector<Id> climbing;
    std::vector<Connection> edges;
    for (Id flow = 0; flow < numbers.size(); ++flow) {
      const Id port = flow % ports_;
      const Id from = attachments_[connections[flow / queue_pairs].from].leaf;
      const Id to = attachments_[connections[flow / queue_pairs].to].leaf;
      numbers[flow] = from == to ? port : up_ * port * (1 + ports_);
      if (from == to) continue;
      climbing.push_back(flow);
      edges.push_back({from + port, to + port});
    }
    const std::vector<Id> spines = colour_evenly(edges, leaves_, up_);
    std::size_t kept = 0;
    for (std::size_t i = 0; i < spines.size(); ++i) {
      numbers[climbing[i]] += spines[i];
      const Connection pods{edges[i].from / pod_leaves_, edges[i].to / pod_leaves_};
      if (pods.from == pods.to) continue;
      climbing[kept] = climbing[i];
      edges[kept++] = {pods.from * up_ + spines[i], pods.to * up_ + spines[i]};
    }
    const std::vector<Id> cores = colour_evenly({edges.data(), kept}, pods_ * up_, spine_up_);
    for (std::size_t i = 0; i < kept; ++i) numbers[climbing[i]] += cores[i] * up_ * ports_ * ports_;
    return numbers;
  }

  /// The cuts are the links of a NIC, the uplinks of its leaves, and those of a pod.
  void cuts_crossed(Connection connection, Path& directed_cuts) const override {
    const Attachment from = attachments_[connection.from];
    const Attachment to = attachments_[connection.to];
    const auto cross = [&](Id first, Id out_of, Id into) {
      if (out_of == into) return;
      directed_cuts.add(upward(first + out_of));
      directed_cuts.add(downward(first + into));
    };
    directed_cuts.clear();
    cross(0, connection.from, connection.to);
    cross(graph.terminals(), from.leaf, to.leaf);
    cross(graph.terminals() + leaves_, from.pod, to.pod);
  }

  [[nodiscard]] std::array<Id, 2> cuts_with(Id link) const override {
    const Id lower = graph.links[link].lower;
    const Id first_leaf = graph.terminals();
    if (lower < first_leaf) return {lower, none};
    if (lower < first_leaf + leaves_) return {lower - (lower - first_leaf) % ports_, none};
    return {first_leaf + leaves_ + (lower - first_leaf - leaves_) / up_, none};
  }

 private:
  struct Attachment {
    Id leaf;  // the leaf of the NIC's first port
    Id pod;
  };

  [[nodiscard]] Id leaf_uplink(Id leaf, Id spine) const {
    return graph.tier_links[1] + leaf * up_ + spine;
  }
  [[nodiscard]] Id spine_uplink(Id pod, Id spine, Id core) const {
    return graph.tier_links[2] + (pod * up_ + spine) * spine_up_ + core;
  }

  void cable() {
    const auto join = [&](Id lower, Id first_upper, Id count) {
      for (Id i = 0; i < count; ++i) graph.links.push_back({lower, first_upper + i});
    };
    std::array<Id, 4>& first = graph.tier_switches;
    first[0] = static_cast<Id>(attachments_.size());
    for (Id nic = 0; nic < first[0]; ++nic) join(nic, first[0] + attachments_[nic].leaf, ports_);
    graph.close_tier(0, leaves_);
    for (Id leaf = 0; leaf < leaves_; ++leaf) {
      join(first[0] + leaf, first[1] + leaf / pod_leaves_ * up_, up_);
    }
    graph.close_tier(1, pods_ * up_);
    for (Id spine = 0; spine < pods_ * up_; ++spine) {
      join(first[1] + spine, first[2] + spine % up_ * spine_up_, spine_up_);
    }
    graph.close_tier(2, up_ * spine_up_);
    graph.index_arcs();
  }

  Id ports_;  // ports of a NIC: 1 or 2
  Id up_;
  Id spine_up_;
  Id leaves_;
  Id pod_leaves_;
  Id pods_;
  std::vector<Attachment> attachments_;  // where each NIC is cabled
};

/// `blocks()` counts the leaves, or pairs of leaves, once `shape.down` is known.
template <class Blocks>
void size_clos(const NetworkSpec& network, NetworkSizes& shape, Blocks blocks) {
  const std::int64_t ports = network.ports;
  shape.nic_ports = network.dual_port ? 2 : 1;
  shape.up = std::llround(static_cast<double>(ports) / (1 + network.oversubscription.value_or(1)));
  shape.down = ports - shape.up;
  shape.leaves = shape.nic_ports * blocks();
  shape.tiers = network.tiers.value_or(shape.leaves <= ports ? 2 : 3);
  // The two leaves of a NIC are in one pod.
  shape.pod_leaves = shape.tiers == 2 ? ports : ports / 2 / shape.nic_ports * shape.nic_ports;
  shape.pods = divide_up(shape.leaves, shape.pod_leaves);
  shape.spine_up = shape.tiers == 2 ? 0 : ports / 2;
}

KeyProblems check_clos(const NetworkSpec& network, const NetworkSizes& shape) {
  KeyProblems problems;
  const std::int64_t most_leaves = shape.pod_leaves * (shape.tiers == 2 ? 1 : network.ports);
  if (shape.up == 0) {
    problems.push_back({"network.oversubscription",
                        fmt::format("{:g} to 1 leaves none of a leaf's {} ports for an uplink",
                                    network.oversubscription.value_or(1), network.ports),
                        fmt::format("use at most {}, or raise network.ports", network.ports - 1)});
  } else if (shape.leaves > most_leaves) {
    problems.push_back(
        {"network.ports",
         fmt::format("{} nodes with {} NIC ports each need {} leaves with {} ports down, but {} "
                     "tiers of {}-port switches join at most {}",
                     size_text(shape.places), shape.nics * shape.nic_ports, size_text(shape.leaves),
                     shape.down, shape.tiers, network.ports, size_text(most_leaves)),
         shape.tiers == 2 ? "raise it, or set network.tiers = 3"
                          : "raise it or network.oversubscription"});
  }
  if (network.queue_pairs % shape.nic_ports != 0) {
    problems.push_back({"network.queue_pairs",
                        fmt::format("{} cannot be shared evenly by two ports", network.queue_pairs),
                        "use an even number"});
  }
  return problems;
}

std::string describe_clos(const char* name, const NetworkSizes& shape) {
  return fmt::format("{}, leaves with {} ports down and {} up", name, shape.down, shape.up);
}

SinglePoints single_points_of_clos(const NetworkSizes& shape, std::int64_t nodes) {
  const std::int64_t nics = nodes * shape.nics;
  if (shape.nic_ports > 1) return {.nics = nics};
  return {.nics = nics, .leaf_links = nics, .leaves = divide_up(nics, shape.down)};
}

void size_fat_tree(const NetworkSpec& network, NetworkSizes& shape) {
  size_clos(network, shape, [&] { return divide_up(shape.places * shape.nics, shape.down); });
}

std::unique_ptr<Topology> make_fat_tree(const NetworkSizes& shape) {
  return std::make_unique<Clos>(shape, [&](Id place, Id nic) {
    return static_cast<Id>((place * shape.nics + nic) / shape.down);
  });
}

void size_rail(const NetworkSpec& network, NetworkSizes& shape) {
  size_clos(network, shape, [&] { return shape.nics * divide_up(shape.places, shape.down); });
}

std::unique_ptr<Topology> make_rail(const NetworkSizes& shape) {
  return std::make_unique<Clos>(shape, [&](Id place, Id nic) {
    return static_cast<Id>(place / shape.down * shape.nics + nic);
  });
}

}  // namespace

TopologyRules fat_tree_topology() {
  return {.name = "fat_tree",
          .noun = "a fat-tree",
          .size = size_fat_tree,
          .check = check_clos,
          .make = make_fat_tree,
          .describe = [](const NetworkSizes& shape) { return describe_clos("fat_tree", shape); },
          .single_points = single_points_of_clos};
}

TopologyRules rail_topology() {
  return {.name = "rail",
          .noun = "a rail-optimised fabric",
          .size = size_rail,
          .check = check_clos,
          .make = make_rail,
          .describe = [](const NetworkSizes& shape) { return describe_clos("rail", shape); },
          .single_points = single_points_of_clos};
}

}  // namespace faultline::fabric
