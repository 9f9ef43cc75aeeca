#include "faultline/topology/topologies.hpp"
#include "scenario/optional_tables.hpp"

namespace faultline {
namespace {

types::Word<TopologyKind> network_topologies() {
  types::Word<TopologyKind> word;
  for (const fabric::TopologyRules& rules : fabric::topologies()) word.names.push_back(rules.name);
  return word;
}

types::Word<Routing> network_routings() { return {{"ecmp", "c4p", "spray"}}; }
types::Word<NetworkTier> network_tiers() { return {{"leaf", "spine", "core"}}; }

Keys network_hardware_keys(NetworkSpec& network) {
  return {
      key("topology", network.topology, network_topologies(),
          "A leaf of fat_tree serves whole nodes, and one of rail the same NIC of many nodes."),
      key("routing", network.routing, network_routings(),
          "Hashed paths, planned paths, or the bound that ideal packet spraying gives."),
      key("ports", network.ports, types::Whole{4, 1024}, "Of a switch."),
      key("link_gbps", network.link_gbps, types::Number{1e-3, 1e6},
          "Speed of every link, in Gb/s each way."),
      key("tiers", network.tiers, types::Whole{2, 3},
          "Of fat_tree and rail. By default the fewest that hold the nodes."),
      key("oversubscription", network.oversubscription, types::Number{0.25, 1000},
          "Of fat_tree and rail: a leaf's ports down for each one up. By default 1."),
      key("nics_per_node", network.nics_per_node, types::Whole{1, 10'000},
          "Of fat_tree and rail. By default one for each GPU."),
      key("dual_port", network.dual_port, types::Flag{},
          "Of fat_tree and rail: each NIC has two links, to two leaves."),
      key("bcube_n", network.bcube_n, types::Whole{2, 1024},
          "Nodes on a switch. By default the fewest that hold all nodes."),
      key("bcube_k", network.bcube_k, types::Whole{0, 7},
          "The highest level: a node has k + 1 NICs. By default 1."),
  };
}

Keys network_traffic_keys(NetworkSpec& network) {
  return {
      key("placement", network.placement, types::Word<JobPlacement>{{"packed", "scattered"}},
          "Nodes are cabled in the order of their numbers, or in a random order."),
      key("queue_pairs", network.queue_pairs, types::Whole{1, 128},
          "Flows of one connection, each with a path of its own."),
      key("tenants", network.tenants, types::Whole{0, 100'000},
          "Other jobs on the fabric, whose rings always send. They are not in cluster.nodes."),
      key("tenant_nodes", network.tenant_nodes, types::Whole{2, 1'000'000}, "Nodes of each."),
      key("communication", network.communication, probability,
          "Share of a step that waits for the network, if that is non-blocking. What the next "
          "keys leave of it is data-parallel rings."),
      key("pipeline_stages", network.pipeline_stages, node_count,
          "Equal runs of the job's nodes, each with a ring of its own. By default 1."),
      key("pipeline_share", network.pipeline_share, probability,
          "Share of a step that waits for sends between stages. By default 0."),
      key("expert_nodes", network.expert_nodes, node_count,
          "Neighbouring nodes in one all-to-all. By default 1."),
      key("expert_share", network.expert_share, probability,
          "Share of a step that waits for the all-to-all. By default 0."),
  };
}

Keys network_keys(NetworkSpec& network) {
  return joined({network_hardware_keys(network), network_traffic_keys(network)});
}

}  // namespace

std::string name_of(TopologyKind topology) { return network_topologies().name(topology); }
std::string name_of(Routing routing) { return network_routings().name(routing); }
std::string name_of(NetworkTier tier) { return network_tiers().name(tier); }

void declare_network_tables(Scenario& scenario, OptionalTables& tables) {
  tables.declare({"network"}, scenario.network, network_keys);
}

Keys network_fault_keys(NetworkFaultSpec& spec) {
  return {
      key("tier", spec.tier, network_tiers(),
          "Of a switch, or of the switch at a link's upper end. By default all tiers."),
      key("fails", spec.fails, types::Word<Impairment>{{"down", "flap", "degrade"}},
          "Of a NIC, link or switch: how it is until it is repaired. By default down."),
      key("bandwidth", spec.bandwidth, types::Number{1e-3, 1},
          "Of flap and degrade: the share of its bandwidth that is left, on average."),
  };
}

}  // namespace faultline
