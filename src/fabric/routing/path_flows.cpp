#include "fabric/routing/path_flows.hpp"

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
    : Flows(fabric), displaced_(context.phase.connections.size() * context.blueprint.queue_pairs) {}

void PathFlows::reset(const Routes& routes, std::uint64_t salt) {
  Flows::reset(routes, salt);
  displaced_.clear();
  detours_.clear();
}

bool PathFlows::relies_on(const Element& element) const {
  bool found = false;
  element.each_link(context.blueprint.graph(), [&](Id link) {
    found = found || changed(upward(link)) || changed(downward(link));
  });
  return found;
}

void PathFlows::avoid(const Element& element) {
  const std::size_t earlier = displaced_.all().size();
  const Graph& graph = context.blueprint.graph();
  element.each_link(graph, [&](Id link) {
    if (const double left = capacity(link); left < 1) {
      change(upward(link)).capacity = left;
      change(downward(link)).capacity = left;
    }
    const Id lower = graph.links[link].lower;
    if (!reroutes_around(link) ||
        (!graph.forwards(lower) && !context.connectivity.reachable(lower)))
      return;
    for (const Id flow : routes().flows_on[link]) displace(flow);
  });
  place(std::span(displaced_.all()).subspan(earlier));
}

void PathFlows::displace(Id flow) {
  const Connection connection = connection_of(flow);
  if (displaced_.has(flow) || !context.connectivity.reachable(connection.from) ||
      !context.connectivity.reachable(connection.to)) {
    return;
  }
  displaced_.add(flow);
  Path path;
  context.blueprint.topology->path(connection, routes().numbers[flow], path);
  const bool of_job = context.blueprint.of_job(context.phase, flow);
  for (const Id arc : path.steps()) change(arc).load.add(-context.blueprint.slices, of_job);
}

void PathFlows::put(Id flow, std::int32_t slices, std::span<const Id> arcs) {
  const bool of_job = context.blueprint.of_job(context.phase, flow);
  for (const Id arc : arcs) change(arc).load.add(slices, of_job);
  detours_.add(flow, slices, arcs);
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
