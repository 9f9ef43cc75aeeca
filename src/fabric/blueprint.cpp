#include "fabric/blueprint.hpp"

#include <fmt/format.h>

#include "fabric/connectivity.hpp"
#include "fabric/routing/routing.hpp"
#include "faultline/fabric/plan.hpp"
#include "faultline/topology/topologies.hpp"

namespace faultline {
namespace fabric {

Blueprint::Blueprint(const Scenario& scenario, const TrafficLayout& layout)
    : routing(scenario.network.value().routing),
      queue_pairs(static_cast<Id>(scenario.network->queue_pairs)),
      cluster_nodes(static_cast<Id>(scenario.cluster.nodes)),
      topology(rules_of(scenario.network->topology)
                   .make(NetworkShape(*scenario.network, scenario.cluster))),
      place_of(place_nodes(graph().places, scenario.network->placement)),
      node_at(graph().places),
      backbone(backbone_of(graph())),
      phases(phases_of(scenario, layout, *topology, place_of)) {
  for (Id node = 0; node < place_of.size(); ++node) node_at[place_of[node]] = node;
  for (const FailureSpec& mode : scenario.failures) {
    modes.push_back(in_network(mode.unit) ? units_of(mode.unit, mode.network) : UnitRange{});
  }
  method_of(routing).plan(*this);
}

UnitRange Blueprint::units_of(Unit unit, const NetworkFaultSpec& fault) const {
  UnitRange range{.unit = unit,
                  .bandwidth = fault.bandwidth.value_or(0),
                  .flaps = fault.fails == Impairment::flap};
  if (unit == Unit::nic) {
    range.count = cluster_nodes * graph().nics;
  } else if (unit == Unit::node && graph().servers_forward) {
    range.count = cluster_nodes;
  } else if (in_network(unit)) {
    const auto& starts = unit == Unit::link ? graph().tier_links : graph().tier_switches;
    range.first = starts[static_cast<std::size_t>(fault.tier.value_or(NetworkTier::leaf))];
    range.count =
        starts[static_cast<std::size_t>(fault.tier.value_or(NetworkTier::core)) + 1] - range.first;
  }
  return range;
}

Element Blueprint::element(const UnitRange& range, Id unit) const {
  if (range.unit == Unit::node) return {.vertex = place_of[unit]};
  if (range.unit == Unit::network_switch) return {.vertex = range.first + unit};
  if (range.unit == Unit::link) return {.first_link = range.first + unit, .links = 1};
  const Graph& all = graph();
  const Id nic = place_of[unit / all.nics] * all.nics + unit % all.nics;
  return {.first_link = nic * all.nic_ports, .links = all.nic_ports};
}

std::string Blueprint::vertex_name(Id vertex) const {
  const Graph& all = graph();
  if (vertex < all.terminals()) {
    const Id node = node_at[vertex / all.terminals_per_place()];
    return all.servers_forward ? fmt::format("node {}", node)
                               : fmt::format("node {} NIC {}", node, vertex % all.nics);
  }
  std::size_t tier = 0;
  while (vertex >= all.tier_switches[tier + 1]) ++tier;
  return fmt::format("{} {}", name_of(static_cast<NetworkTier>(tier)),
                     vertex - all.tier_switches[tier]);
}

std::string Blueprint::unit_name(const UnitRange& range, Id unit) const {
  if (range.unit == Unit::nic) {
    return fmt::format("node {} NIC {}", unit / graph().nics, unit % graph().nics);
  }
  if (range.unit == Unit::node) return vertex_name(place_of[unit]);
  if (range.unit == Unit::network_switch) return vertex_name(range.first + unit);
  const Link link = graph().links[range.first + unit];
  return vertex_name(link.lower) + " - " + vertex_name(link.upper);
}

}  // namespace fabric

FabricPlan::FabricPlan(const Scenario& scenario, const TrafficLayout& layout)
    : blueprint_(std::make_unique<fabric::Blueprint>(scenario, layout)) {}

FabricPlan::~FabricPlan() = default;

std::uint32_t FabricPlan::units(std::size_t mode) const { return blueprint_->modes.at(mode).count; }

std::string FabricPlan::unit_name(std::size_t mode, std::uint32_t unit) const {
  return blueprint_->unit_name(blueprint_->modes.at(mode), unit);
}

double FabricPlan::healthy_pace() const {
  if (blueprint_->route_sets.size() == 1) return blueprint_->route_sets.front().pace;
  double speed = 0;
  for (const fabric::RouteSet& route_set : blueprint_->route_sets)
    speed += route_set.chance / route_set.pace;
  return std::max(1.0, 1 / speed);
}

bool FabricPlan::servers_forward() const { return blueprint_->graph().servers_forward; }

}  // namespace faultline
