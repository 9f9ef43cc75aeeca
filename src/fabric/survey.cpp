#include "faultline/fabric/survey.hpp"

#include <cmath>

#include "fabric/live_fabric.hpp"

namespace faultline {
namespace {

using fabric::Blueprint;
using fabric::Id;
using fabric::LiveFabric;

void open_all(const Blueprint& blueprint, std::span<const GivenFault> faults, LiveFabric& live) {
  std::uint64_t name = 0;
  for (const GivenFault& fault : faults) {
    const fabric::UnitRange range = blueprint.units_of(fault.unit, fault.how);
    live.open({name++, blueprint.element(range, fault.number), range.bandwidth, range.flaps});
  }
}

struct WeightedCongestion {
  double congestion;
  double chance;
};

BusBandwidth bandwidth_of(std::vector<WeightedCongestion> cases, double ideal) {
  std::stable_sort(cases.begin(), cases.end(),
                   [](const auto& a, const auto& b) { return a.congestion > b.congestion; });
  const auto share = [&](const WeightedCongestion& each) {
    return std::min(1.0, ideal / each.congestion);
  };
  BusBandwidth bandwidth;
  double below = 0;
  for (const WeightedCongestion& each : cases) {
    bandwidth.mean += each.chance * share(each);
    for (std::size_t i = 0; i < bandwidth.at.size(); ++i) {
      if (100 * below < BusBandwidth::percentiles[i]) bandwidth.at[i] = share(each);
    }
    below += each.chance;
  }
  double variance = 0;
  for (const WeightedCongestion& each : cases) {
    const double error = each.chance * (share(each) - bandwidth.mean);
    variance += error * error;
  }
  bandwidth.standard_error = std::sqrt(variance);
  return bandwidth;
}

/// Returns each arc's congestion. Under spraying, that is the congestion of its fullest cut.
std::vector<double> arc_congestions(const Blueprint& blueprint, const fabric::Flows& flows) {
  const fabric::Subflows subflows = flows.subflows();
  const std::vector<double> capacities = flows.capacities();
  std::vector<double> congestions(capacities.size());
  for (const fabric::Subflow& subflow : subflows.all) {
    for (const Id step : subflows.path_of(subflow)) congestions[step] += subflow.weight;
  }
  for (Id step = 0; step < congestions.size(); ++step) {
    if (congestions[step] > 0) congestions[step] /= capacities[step];
  }
  if (blueprint.routing != Routing::spray) return congestions;
  std::vector<double> of_arcs(blueprint.graph().arcs());
  for (Id arc = 0; arc < of_arcs.size(); ++arc) {
    for (const Id cut : blueprint.topology->cuts_with(fabric::link_of(arc))) {
      if (cut != fabric::none)
        of_arcs[arc] = std::max(of_arcs[arc], congestions[2 * cut + arc % 2]);
    }
  }
  return of_arcs;
}

void add_loads(const Blueprint& blueprint, LiveFabric& live, std::size_t phase,
               CollectiveSurvey& found) {
  constexpr std::size_t listed = 5;
  const fabric::Graph& graph = blueprint.graph();
  const std::vector<double> congestions = arc_congestions(blueprint, live.flows(phase));
  const double ideal = blueprint.ideal_congestion(blueprint.phases[phase]);
  std::vector<Id> arcs;
  for (std::size_t tier = 0; graph.tier_links[tier] < graph.tier_links.back(); ++tier) {
    LoadCounts& counts = found.loads_by_tier.emplace_back();
    for (Id arc = 2 * graph.tier_links[tier]; arc < 2 * graph.tier_links[tier + 1]; ++arc) {
      if (!live.health().works(fabric::link_of(arc))) continue;
      ++counts[std::round(20 * congestions[arc] / ideal) / 20];
      arcs.push_back(arc);
    }
  }
  const auto hottest = std::span(arcs).first(std::min(listed, arcs.size()));
  std::partial_sort(arcs.begin(), arcs.begin() + std::ssize(hottest), arcs.end(), [&](Id a, Id b) {
    return congestions[a] != congestions[b] ? congestions[a] > congestions[b] : a < b;
  });
  for (const Id arc : hottest) {
    found.hottest.push_back({blueprint.vertex_name(graph.tail(arc)),
                             blueprint.vertex_name(graph.head(arc)), congestions[arc] / ideal});
  }
}

}  // namespace

std::uint32_t units_like(const FabricPlan& plan, const GivenFault& fault) {
  return plan.blueprint().units_of(fault.unit, fault.how).count;
}

std::string name_of(const FabricPlan& plan, const GivenFault& fault) {
  return plan.blueprint().unit_name(plan.blueprint().units_of(fault.unit, fault.how), fault.number);
}

FabricSurvey survey(const FabricPlan& plan, std::span<const GivenFault> faults) {
  const Blueprint& blueprint = plan.blueprint();
  const std::size_t phases = blueprint.phases.size();
  LiveFabric live(blueprint, FabricSolver::incremental);
  open_all(blueprint, faults, live);
  std::vector<std::vector<WeightedCongestion>> cases(phases);
  double speed = 0;
  for (std::size_t route_set = 0; route_set < blueprint.route_sets.size(); ++route_set) {
    const double chance = blueprint.route_sets[route_set].chance;
    live.use_route_set(route_set);
    speed += chance / live.pace();
    for (std::size_t i = 0; i < phases; ++i) cases[i].push_back({live.congestion(i), chance});
  }
  // Without faults, all sampled hashings can be used, and not only the few that were kept.
  for (std::size_t i = 0; i < blueprint.sampled_congestions.size() && faults.empty(); ++i) {
    const std::vector<double>& sampled = blueprint.sampled_congestions[i];
    cases[i].clear();
    for (const double congestion : sampled) {
      cases[i].push_back({congestion, 1 / static_cast<double>(sampled.size())});
    }
  }

  FabricSurvey found{blueprint.routing, std::max(1.0, 1 / speed), 0, {}, {}};
  for (Id node = 0; node < blueprint.cluster_nodes; ++node) {
    if (live.connectivity().cut_off(node)) found.cut_off.push_back(node);
  }
  live.use_route_set(blueprint.route_sets.size() / 2);
  for (std::size_t i = 0; i < phases; ++i) {
    const fabric::Phase& phase = blueprint.phases[i];
    if (blueprint.routing == Routing::ecmp) found.hashings = cases[i].size();
    found.collectives.push_back({phase.collective,
                                 phase.share,
                                 bandwidth_of(cases[i], blueprint.ideal_congestion(phase)),
                                 {},
                                 {}});
    add_loads(blueprint, live, i, found.collectives.back());
  }
  return found;
}

void each_planned_path(const FabricPlan& plan, std::span<const GivenFault> faults,
                       const std::function<void(const PlannedPath&)>& visit) {
  const Blueprint& blueprint = plan.blueprint();
  const Id pairs = blueprint.queue_pairs;
  LiveFabric live(blueprint, FabricSolver::incremental);
  open_all(blueprint, faults, live);
  for (std::size_t i = 0; i < blueprint.phases.size(); ++i) {
    const fabric::Phase& phase = blueprint.phases[i];
    fabric::Subflows subflows = live.flows(i).subflows();
    std::stable_sort(subflows.all.begin(), subflows.all.end(),
                     [](const auto& a, const auto& b) { return a.flow < b.flow; });
    for (const fabric::Subflow& subflow : subflows.all) {
      PlannedPath path{phase.collective,
                       blueprint.of_job(phase, subflow.flow),
                       subflow.flow / pairs,
                       subflow.flow % pairs,
                       static_cast<double>(subflow.weight) / blueprint.slices / pairs,
                       {blueprint.vertex_name(phase.connections[subflow.flow / pairs].from)}};
      for (const Id arc : subflows.path_of(subflow)) {
        path.stops.push_back(blueprint.vertex_name(blueprint.graph().head(arc)));
      }
      visit(path);
    }
  }
}

}  // namespace faultline
