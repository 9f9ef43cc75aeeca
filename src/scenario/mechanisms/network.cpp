// The network: its topology, the job's traffic on it, and faults of NICs, links and switches.

#include <fmt/format.h>

#include "faultline/topology/topologies.hpp"
#include "scenario/mechanism.hpp"

namespace faultline {
namespace {

constexpr std::int64_t most_network_links = 8'000'000;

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
          "In fat_tree a leaf switch connects whole nodes, and in rail the same NIC of many "
          "nodes."),
      key("routing", network.routing, network_routings(),
          "Hashed paths, planned paths, or the upper bound that ideal packet spraying gives."),
      key("ports", network.ports, types::Whole{4, 1024}, "Ports of each switch."),
      key("link_gbps", network.link_gbps, types::Number{1e-3, 1e6},
          "Speed of every link, in Gb/s each way."),
      key("tiers", network.tiers, types::Whole{2, 3},
          "For fat_tree and rail: tiers of switches. By default the fewest that connect all "
          "nodes."),
      key("oversubscription", network.oversubscription, types::Number{0.25, 1000},
          "For fat_tree and rail: a leaf's downlinks for each uplink. By default 1."),
      key("nics_per_node", network.nics_per_node, types::Whole{1, 10'000},
          "For fat_tree and rail: NICs in each node. By default one for each GPU."),
      key("dual_port", network.dual_port, types::Flag{},
          "For fat_tree and rail: each NIC has two links, to two leaves."),
      key("bcube_n", network.bcube_n, types::Whole{2, 1024},
          "For bcube: nodes on each switch. By default the fewest that give room for all nodes."),
      key("bcube_k", network.bcube_k, types::Whole{0, 7},
          "For bcube: the highest level, so a node has k + 1 NICs. By default 1."),
  };
}

Keys network_traffic_keys(NetworkSpec& network) {
  return {
      key("placement", network.placement, types::Word<JobPlacement>{{"packed", "scattered"}},
          "Whether nodes are cabled in the order of their numbers, or in a random order."),
      key("queue_pairs", network.queue_pairs, types::Whole{1, 128},
          "Flows in each connection. Each flow has a path of its own."),
      key("tenants", network.tenants, types::Whole{0, 100'000},
          "Other jobs whose rings send background traffic all the time. Their nodes are not part "
          "of "
          "cluster.nodes."),
      key("tenant_nodes", network.tenant_nodes, types::Whole{2, 1'000'000},
          "Nodes of each tenant."),
      key("communication", network.communication, probability,
          "Share of a step that waits for a non-blocking network. It includes pipeline_share and "
          "expert_share, and the rest is data-parallel rings."),
      key("pipeline_stages", network.pipeline_stages, node_count,
          "Pipeline stages. Each is an equal block of the job's nodes, with a ring of its own. By "
          "default 1."),
      key("pipeline_share", network.pipeline_share, probability,
          "Share of a step that waits for sends between stages. By default 0."),
      key("expert_nodes", network.expert_nodes, node_count,
          "Neighbouring nodes in one all-to-all. By default 1."),
      key("expert_share", network.expert_share, probability,
          "Share of a step that waits for the all-to-all. By default 0."),
  };
}

void declare_network(Scenario& scenario, Tables& tables) {
  tables.add_optional({"network"}, scenario.network, [](NetworkSpec& network) {
    return joined({network_hardware_keys(network), network_traffic_keys(network)});
  });
}

Keys network_mode_keys(FailureSpec& mode) {
  NetworkFaultSpec& spec = mode.network;
  return {
      key("tier", spec.tier, network_tiers(),
          "Limits the mode to the switches of one tier, or to the links below them. By default all "
          "tiers."),
      key("fails", spec.fails, types::Word<Impairment>{{"down", "flap", "degrade"}},
          "The state of a failed NIC, link or switch until it is repaired. By default down."),
      key("bandwidth", spec.bandwidth, types::Number{1e-3, 1},
          "For flap and degrade: the mean share of the bandwidth that is left."),
  };
}

void check_topology(const NetworkSpec& network, const NetworkShape& shape, Checker& checker) {
  const fabric::TopologyRules& chosen = fabric::rules_of(network.topology);
  for (const fabric::TopologyRules& other : fabric::topologies()) {
    for (const std::string& key : other.own_keys) {
      checker.refuse_unless(
          &other == &chosen, key, "applies only to " + other.noun,
          fmt::format(R"(remove it, or set network.topology = "{}")", other.name));
    }
  }
  for (const auto& [key, what, remedy, only_if_given] : chosen.check(network, shape)) {
    if (!only_if_given || checker.given(key)) checker.report(key, what, remedy);
  }
}

void check_network_traffic(const Scenario& scenario, Checker& checker) {
  const NetworkSpec& network = *scenario.network;
  if (scenario.workload && !network.communication) {
    for (const char* name : {"pipeline_stages", "pipeline_share", "expert_nodes", "expert_share"}) {
      checker.refuse(std::string("network.") + name, "the workload gives the traffic",
                     "remove it, or give network.communication too");
    }
    return;
  }
  const double parts = network.pipeline_share.value_or(0) + network.expert_share.value_or(0);
  if (!network.communication) {
    checker.report("network.communication", "missing",
                   "add the share of a step that waits for the network, as in communication = 0.2");
  } else if (parts > *network.communication + slack) {
    checker.report("network.communication",
                   fmt::format("{:g} is less than pipeline_share and expert_share, which make {:g}",
                               *network.communication, parts),
                   "raise it, as it includes them");
  }
  const std::int64_t stages = network.pipeline_stages.value_or(1);
  const std::int64_t experts = network.expert_nodes.value_or(1);
  const std::int64_t nodes = scenario.job.nodes;
  checker.refuse_unless(stages > 1 || network.pipeline_share == 0, "network.pipeline_share",
                        "there is one stage", "set network.pipeline_stages to 2 or more");
  checker.refuse_unless(experts > 1 || network.expert_share == 0, "network.expert_share",
                        "the all-to-all stays within one node",
                        "set network.expert_nodes to 2 or more");
  if (nodes % stages != 0) {
    checker.report("network.pipeline_stages",
                   fmt::format("the job's {} nodes do not divide into {} stages", nodes, stages),
                   "change it or job.nodes");
  } else if (nodes / stages % experts != 0) {
    checker.report(
        "network.expert_nodes",
        fmt::format("a stage's {} nodes do not divide into groups of {}", nodes / stages, experts),
        "change it or job.nodes");
  }
}

void check_network_mode(const Scenario& scenario, const FailureSpec& mode, const std::string& key,
                        Checker& checker) {
  if (checker.invalid(key + "unit")) return;
  if (!in_network(mode.unit)) {
    for (const char* name : {"tier", "fails", "bandwidth"}) {
      checker.refuse(key + name, "applies only to the faults of a NIC, a link or a switch",
                     "remove it");
    }
    return;
  }
  const std::string unit = name_of(mode.unit);
  if (!scenario.network) {
    checker.report(key + "unit", fmt::format("without a network there is no {}", unit),
                   "add a table [network]");
  }
  if (mode.staged || !checker.given(key + "repair")) {
    checker.report(
        key + "repair", mode.staged ? "the stages repair only nodes" : "missing",
        fmt::format(R"(give the time until the {} is back, as in repair = "4 h")", unit));
  }
  checker.refuse(key + "burst", "does not apply to a " + unit, "remove it");
  checker.refuse_unless(
      mode.effect == Effect::crash, key + "effect",
      fmt::format("the fabric decides what the fault of a {} does to the job", unit),
      "remove it, and see the keys fails and bandwidth");
  checker.refuse_unless(mode.unit != Unit::nic, key + "tier", "a NIC has no tier", "remove it");
  if (checker.invalid(key + "fails")) return;
  const bool down = mode.network.fails.value_or(Impairment::down) == Impairment::down;
  checker.refuse_unless(!down, key + "bandwidth", fmt::format("a {} that is down has none", unit),
                        R"(remove it, or set fails to "flap" or "degrade")");
  if (!down && !checker.given(key + "bandwidth")) {
    checker.report(key + "bandwidth", "missing",
                   "add the share that is left, as in bandwidth = 0.5");
  }
}

void check_network_tiers(const Scenario& scenario, const NetworkShape& shape, Checker& checker) {
  const std::string& noun = fabric::rules_of(scenario.network->topology).noun;
  for (const FailureSpec& mode : scenario.failures) {
    const NetworkTier tier = mode.network.tier.value_or(NetworkTier::leaf);
    if (!in_network(mode.unit) || static_cast<std::int64_t>(tier) < shape.tiers) continue;
    checker.report(mode.key() + ".tier", fmt::format("the fabric has no {}", name_of(tier)),
                   shape.tiers == 1 ? fmt::format("remove it: all switches of {} are leaves", noun)
                                    : "remove the mode, or set network.tiers = 3");
  }
}

void check_network(const Scenario& scenario, Checker& checker) {
  if (!scenario.network || checker.invalid("network") || checker.invalid("cluster")) return;
  if (scenario.is_shared()) return;  // the scheduler's check refuses the whole table
  const NetworkSpec& network = *scenario.network;
  check_network_traffic(scenario, checker);
  const NetworkShape shape(network, scenario.cluster);
  check_topology(network, shape, checker);
  check_network_tiers(scenario, shape, checker);
  if (shape.links() > most_network_links) {
    checker.report(
        "network",
        fmt::format("{} links are past the limit of {}", fabric::size_text(shape.links()),
                    fabric::size_text(most_network_links)),
        "use fewer nodes, tenants or NICs");
  }
}

}  // namespace

std::string name_of(TopologyKind topology) { return network_topologies().name(topology); }
std::string name_of(Routing routing) { return network_routings().name(routing); }
std::string name_of(NetworkTier tier) { return network_tiers().name(tier); }

NetworkShape::NetworkShape(const NetworkSpec& network, const ClusterSpec& cluster) {
  places = cluster.nodes + network.tenants * network.tenant_nodes;
  nics = network.nics_per_node.value_or(cluster.gpus_per_node);
  fabric::rules_of(network.topology).size(network, *this);
}

Mechanism network_mechanism() {
  return {.tables = declare_network,
          .check = check_network,
          .mode_keys = network_mode_keys,
          .check_mode = check_network_mode};
}

}  // namespace faultline
