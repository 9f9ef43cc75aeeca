#include "fabric/routing/path_flows.hpp"

#include <utility>

namespace faultline::fabric {

Routes routes_along(const Blueprint& blueprint, const Phase& phase, std::vector<Id> numbers) {
  Routes routes{std::move(numbers), {}, std::vector<Load>(blueprint.resources()), {}};
  bool loaded = false;
  routes.flows_on = Lists(blueprint.graph().links.size(), [&](auto add) {
    Path path;
    for (Id flow = 0; flow < routes.numbers.size(); ++flow) {
      blueprint.topology->path(phase.connections[flow / blueprint.queue_pairs],
                               routes.numbers[flow], path);
      for (const Id arc : path.steps()) {
        add(link_of(arc), flow);
        if (!loaded) routes.loads[arc].add(blueprint.slices, blueprint.of_job(phase, flow));
      }
    }
    loaded = true;
  });
  return routes;
}

PathFlows::PathFlows(const RoutingContext& fabric)
    : Flows(fabric),
      holds_totals_(context.blueprint.route_sets.size() == 1),
      loads_(context.blueprint.resources()),
      displaced_(context.phase.connections.size() * context.blueprint.queue_pairs) {
  if (context.phase.job_connections < context.phase.connections.size())
    others_.resize(loads_.size());
}

void PathFlows::reset(const Routes& routes, std::uint64_t salt) {
  Flows::reset(routes, salt);
  if (std::exchange(healthy_, routes.loads).empty() && holds_totals_) {
    std::ranges::transform(healthy_, loads_.begin(), &Load::all);
  }
  for (std::size_t i = 0; i < left_paths_.size(); ++i) {
    add_load(displaced_.all()[i], context.blueprint.slices, left_paths_[i].steps());
  }
  for (const Subflow& detour : detours_.all) {
    add_load(detour.flow, -detour.weight, detours_.path_of(detour));
  }
  left_paths_.clear();
  slow_links_.clear();
  displaced_.clear();
  detours_.clear();
}

void PathFlows::add_zones(const Element& element, IdSet& zones) const {
  Flows::add_zones(element, zones);
  const Topology& topology = *context.blueprint.topology;
  if (zones.all().size() == topology.zones) return;
  Path crossed;
  element.each_link(topology.graph, [&](Id link) {
    for (const Id flow : routes().flows_on[link]) {
      topology.zones_crossed(connection_of(flow), crossed);
      for (const Id zone : crossed.steps()) zones.add(zone);
    }
  });
}

[[gnu::flatten]] void PathFlows::avoid(const Element& element) {
  const std::size_t earlier = displaced_.all().size();
  const Graph& graph = context.blueprint.graph();
  element.each_link(graph, [&](Id link) {
    if (capacity(link) < 1) slow_links_.push_back(link);
    const Id lower = graph.links[link].lower;
    if (!reroutes_around(link) ||
        (!graph.forwards(lower) && !context.connectivity.reachable(lower)))
      return;
    for (const Id flow : routes().flows_on[link]) displace(flow);
  });
  place(std::span(displaced_.all()).subspan(earlier));
}

void PathFlows::displace(Id flow) {
  if (displaced_.has(flow)) return;
  const Connection connection = connection_of(flow);
  if (!context.connectivity.reachable(connection.from) ||
      !context.connectivity.reachable(connection.to)) {
    return;
  }
  displaced_.add(flow);
  Path& path = left_paths_.emplace_back();
  context.blueprint.topology->path(connection, routes().numbers[flow], path);
  add_load(flow, -context.blueprint.slices, path.steps());
}

void PathFlows::put_on_any_path(Id flow, std::int32_t slices) {
  note_path_outside_zones();
  put(flow, slices, context.connectivity.any_path(connection_of(flow)));
}

double PathFlows::congestion_of(Id arc) const {
  const std::int32_t load = load_on(arc);
  if (others_.empty()) return load;
  return load > healthy_[arc].all - healthy_[arc].job + others_[arc] ? load : 0;
}

double PathFlows::raised_congestion() const {
  std::int32_t fullest = 0;
  for (const Id arc : detours_.steps()) {
    const std::int32_t load = load_on(arc);
    if (load <= fullest) [[likely]]
      continue;
    if (PathFlows::congestion_of(arc) > 0) fullest = load;
  }
  double most = fullest;
  for (const Id link : slow_links_) {
    for (const Id arc : {upward(link), downward(link)}) {
      most = std::max(most, congestion_of(arc) / capacity(link));
    }
  }
  return most;
}

Subflows PathFlows::subflows() const {
  Subflows all = detours_;
  Path path;
  for (Id flow = 0; flow < routes().numbers.size(); ++flow) {
    if (displaced_.has(flow)) continue;
    context.blueprint.topology->path(connection_of(flow), routes().numbers[flow], path);
    all.add(flow, context.blueprint.slices, path.steps());
  }
  return all;
}

std::vector<double> PathFlows::capacities() const {
  std::vector<double> all(context.blueprint.resources());
  for (Id arc = 0; arc < all.size(); ++arc) all[arc] = capacity(link_of(arc));
  return all;
}

}  // namespace faultline::fabric
