// The shortcuts of rerouting give exactly what plain rerouting from scratch gives.

#include <cmath>
#include <optional>
#include <utility>

#include "fabrics.hpp"

using namespace faultline;
using namespace faultline::test;
using fabric::Id;

namespace {

/// C4P's rerouting of one phase, which probes every path in full and remembers nothing.
class PlainC4p {
 public:
  PlainC4p(const fabric::Blueprint& blueprint, const fabric::LiveFabric& live, std::size_t phase)
      : blueprint_(blueprint),
        graph_(blueprint.graph()),
        phase_(blueprint.phases[phase]),
        routes_(blueprint.route_sets.front().routes[phase]),
        health_(live.health()),
        connectivity_(live.connectivity()),
        loads_(routes_.loads) {}

  /// Empty if some flow has none of the topology's own paths left.
  std::optional<double> congestion() {
    std::vector<bool> displaced(routes_.numbers.size());
    for (const fabric::OpenFault& fault : health_.faults()) {
      std::vector<Id> flows;
      fault.element.each_link(graph_, [&](Id link) {
        for (const Id flow : routes_.flows_on[link]) {
          const auto [from, to] = connection_of(flow);
          if (displaced[flow] || !connectivity_.reachable(from) || !connectivity_.reachable(to))
            continue;
          displaced[flow] = true;
          flows.push_back(flow);
          add(flow, path_of(flow, 0), -blueprint_.slices);
        }
      });
      level_ = routes_.hottest.front().congestion;
      if (!std::ranges::all_of(flows, [&](Id flow) { return place(flow); })) return std::nullopt;
    }
    double most = 0;
    for (Id arc = 0; arc < loads_.size(); ++arc) {
      most = std::max(most, loads_[arc].congestion(bandwidth(arc) > 0 ? bandwidth(arc) : 1));
    }
    return most;
  }

 private:
  [[nodiscard]] fabric::Connection connection_of(Id flow) const {
    return phase_.connections[flow / blueprint_.queue_pairs];
  }
  [[nodiscard]] double bandwidth(Id arc) const { return health_.bandwidth(arc / 2); }
  [[nodiscard]] bool usable(Id link) const {
    return health_.works(link) && !(shuns_flapping_ && health_.flaps(link));
  }
  [[nodiscard]] bool is_only_port(Id arc) const {
    return arc / 2 < graph_.tier_links[1] && !graph_.servers_forward &&
           (graph_.nic_ports == 1 || !usable(arc / 2 ^ 1));
  }

  /// The path so far after the planned one; empty if the fabric lacks it.
  [[nodiscard]] std::vector<Id> path_of(Id flow, Id later) const {
    const Id number =
        (routes_.numbers[flow] + later) % blueprint_.topology->paths(connection_of(flow)).all;
    fabric::Path path;
    if (!blueprint_.topology->path(connection_of(flow), number, path)) return {};
    return {path.steps().begin(), path.steps().end()};
  }

  void add(Id flow, const std::vector<Id>& path, int slices) {
    for (const Id arc : path) loads_[arc].add(slices, blueprint_.of_job(phase_, flow));
  }

  /// Returns the congestion that one more slice would give the path.
  double fill(Id flow, const std::vector<Id>& path, int& slices) {
    double room = slices;
    for (const Id arc : path) {
      if (!is_only_port(arc))
        room = std::min(room, level_ * bandwidth(arc) - loads_[arc].all + 1e-6);
    }
    const int fit = std::max(0, static_cast<int>(room));
    add(flow, path, fit);
    slices -= fit;
    double congestion = 0;
    for (const Id arc : path) {
      if (!is_only_port(arc))
        congestion = std::max(congestion, (loads_[arc].all + 1) / bandwidth(arc));
    }
    return congestion;
  }

  bool place(Id flow) {
    const Id paths =
        std::min(blueprint_.topology->paths(connection_of(flow)).all, blueprint_.topology->breadth);
    shuns_flapping_ = true;
    for (int slices = blueprint_.slices; slices > 0;) {
      double next_level = HUGE_VAL;
      for (Id later = 0; later < paths && slices > 0; ++later) {
        const std::vector<Id> path = path_of(flow, later);
        if (path.empty() || !std::ranges::all_of(path, [&](Id arc) { return usable(arc / 2); }))
          continue;
        for (const Id arc : path) {
          if (next_level < HUGE_VAL || !is_only_port(arc) || !blueprint_.of_job(phase_, flow))
            continue;
          level_ = std::max(level_, (loads_[arc].all + slices) / bandwidth(arc));
        }
        next_level = std::min(next_level, fill(flow, path, slices));
      }
      if (next_level == HUGE_VAL && !std::exchange(shuns_flapping_, false)) return false;
      if (next_level < HUGE_VAL && slices > 0) level_ = std::max(level_, next_level);
    }
    return true;
  }

  const fabric::Blueprint& blueprint_;
  const fabric::Graph& graph_;
  const fabric::Phase& phase_;
  const fabric::Routes& routes_;
  const fabric::Health& health_;
  const fabric::Connectivity& connectivity_;
  std::vector<fabric::Load> loads_;
  double level_ = 0;
  bool shuns_flapping_ = true;
};

/// Adds up every flow's path, with none of the sums that rerouting keeps.
double congestion_of_all_flows(const fabric::Blueprint& blueprint, std::size_t phase,
                               const fabric::Flows& flows) {
  const fabric::Subflows subflows = flows.subflows();
  const std::vector<double> capacities = flows.capacities();
  std::vector<fabric::Load> loads(capacities.size());
  for (const fabric::Subflow& subflow : subflows.all) {
    for (const Id step : subflows.path_of(subflow)) {
      loads[step].add(subflow.weight, blueprint.of_job(blueprint.phases[phase], subflow.flow));
    }
  }
  double most = 0;
  for (Id step = 0; step < loads.size(); ++step) {
    most = std::max(most, loads[step].congestion(capacities[step]));
  }
  return most;
}

}  // namespace

TEST_CASE("rerouting as faults come and go gives what rerouting from scratch gives", "[fabric]") {
  using Settings = std::vector<std::string>;
  Settings settings =
      GENERATE(Settings{"ports=8", "tiers=3"}, Settings{"ports=24", "oversubscription=3"},
               Settings{"ports=12", "dual_port=true"},
               Settings{"ports=12", "topology=rail", "dual_port=true"},
               Settings{"topology=bcube", "bcube_k=2"});
  settings.insert(settings.end(),
                  {GENERATE("routing=ecmp", "routing=c4p", "routing=spray"),
                   GENERATE("tenants=0", "tenants=1"), "tenant_nodes=6", "queue_pairs=2",
                   "communication=0.5", "pipeline_stages=4", "pipeline_share=0.1"});
  CAPTURE(settings);
  const auto plan = fabric_plan(48, 2, settings);
  const fabric::Blueprint& blueprint = plan->blueprint();
  std::vector<fabric::UnitRange> modes = blueprint.modes;
  if (blueprint.graph().servers_forward) modes.push_back(blueprint.units_of(Unit::node, {}));

  Stream stream({3, 0}, Purpose("history"));
  const auto below = [&](std::size_t count) {
    return choose(stream.next(), static_cast<Id>(count)).index;
  };
  fabric::LiveFabric live(blueprint, FabricSolver::incremental);
  std::size_t route_set = 0;
  int slowed = 0;
  for (std::uint64_t event = 0; event < 600; ++event) {
    const auto open = live.health().faults();
    if (below(8) == 0) {
      live.use_route_set(route_set = below(std::min<std::size_t>(blueprint.route_sets.size(), 2)));
    } else if (const Id which = below(open.size() + (event % 300 < 200 ? 2 : 7));
               which < open.size()) {
      live.close(open[which].name);
    } else {
      const fabric::UnitRange& mode = modes[below(modes.size())];
      live.open({event, blueprint.element(mode, below(mode.count)), mode.bandwidth, mode.flaps});
    }
    if (below(4) == 0) continue;  // several changes may come between two readings

    fabric::LiveFabric fresh(blueprint, FabricSolver::incremental);
    fresh.use_route_set(route_set);
    for (const fabric::OpenFault& fault : live.health().faults()) fresh.open(fault);
    for (std::size_t phase = 0; phase < blueprint.phases.size(); ++phase) {
      CAPTURE(event, phase);
      const double found = live.congestion(phase);
      REQUIRE(found == near(congestion_of_all_flows(blueprint, phase, fresh.flows(phase)), 1e-12));
      if (blueprint.routing != Routing::c4p) continue;
      REQUIRE(found == PlainC4p(blueprint, fresh, phase).congestion().value_or(found));
    }
    slowed += live.pace() > live.healthy_pace() ? 1 : 0;
  }
  CHECK(slowed > 30);
}

TEST_CASE("all paths of a connection cross its zones, and a run steps through its paths",
          "[fabric]") {
  using Settings = std::vector<std::string>;
  Settings settings =
      GENERATE(Settings{"ports=8", "tiers=3"}, Settings{"ports=12", "dual_port=true"},
               Settings{"ports=12", "topology=rail", "dual_port=true"});
  settings.insert(settings.end(), {"routing=spray", "queue_pairs=2"});
  const auto plan = fabric_plan(48, 2, settings);
  const fabric::Topology& topology = *plan->blueprint().topology;
  for (Id to = 1; to < topology.graph.terminals(); ++to) {
    const fabric::Connection connection{0, to};
    fabric::Path zones;
    fabric::Path path{};
    fabric::Path next;
    topology.zones_crossed(connection, zones);
    bool sound = true;
    for (Id number = 0; number < topology.paths(connection).all; ++number) {
      topology.path(connection, number, path);
      for (const Id arc : path.steps()) {
        sound = sound && std::ranges::count(zones.steps(), topology.zone_of(arc / 2)) > 0;
      }
      const fabric::PathRun run = topology.run_from(connection, number);
      if (run.paths == 1) continue;
      path.advance(run);
      topology.path(connection, number + 1, next);
      sound = sound && std::ranges::equal(path.steps(), next.steps());
    }
    REQUIRE(sound);
  }
}
