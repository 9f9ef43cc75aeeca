#include <fmt/format.h>

#include "faultline/topology/topologies.hpp"
#include "scenario/checker.hpp"

namespace faultline {
namespace {

constexpr std::int64_t most_network_links = 8'000'000;

void check_topology(const NetworkSpec& network, const NetworkShape& shape, Checker& checker) {
  const fabric::TopologyRules& chosen = fabric::rules_of(network.topology);
  for (const fabric::TopologyRules& other : fabric::topologies()) {
    for (const std::string& key : other.own_keys) {
      checker.only_if(&other == &chosen, key, "applies only to " + other.noun,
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
      checker.only_if(false, std::string("network.") + name, "the workload gives the traffic",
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
  checker.only_if(stages > 1 || network.pipeline_share == 0, "network.pipeline_share",
                  "there is one stage", "set network.pipeline_stages to 2 or more");
  checker.only_if(experts > 1 || network.expert_share == 0, "network.expert_share",
                  "no all-to-all leaves its node", "set network.expert_nodes to 2 or more");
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

void check_network_mode(const Scenario& scenario, const FailureSpec& mode, Checker& checker) {
  const std::string key = mode.key() + ".";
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
  // check_mode refuses spread and lemon_factor.
  checker.only_if(false, key + "burst", "does not apply to a " + unit, "remove it");
  checker.only_if(mode.effect == Effect::crash, key + "effect",
                  fmt::format("the fabric decides what the fault of a {} does to the job", unit),
                  "remove it, and see the keys fails and bandwidth");
  checker.only_if(mode.unit != Unit::nic, key + "tier", "a NIC has no tier", "remove it");
  if (checker.unread(key + "fails")) return;
  const bool down = mode.network.fails.value_or(Impairment::down) == Impairment::down;
  checker.only_if(!down, key + "bandwidth", fmt::format("a {} that is down has none", unit),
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

}  // namespace

void check_network(const Scenario& scenario, Checker& checker) {
  for (const FailureSpec& mode : scenario.failures) {
    if (checker.unread(mode.key() + ".unit")) continue;
    if (in_network(mode.unit)) check_network_mode(scenario, mode, checker);
    for (const char* name : {".tier", ".fails", ".bandwidth"}) {
      checker.only_if(in_network(mode.unit), mode.key() + name,
                      "applies only to the faults of a NIC, a link or a switch", "remove it");
    }
  }
  if (!scenario.network || checker.unread("network") || checker.unread("cluster")) return;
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

}  // namespace faultline
