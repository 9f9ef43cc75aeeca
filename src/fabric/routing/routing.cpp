#include "fabric/routing/routing.hpp"

namespace faultline::fabric {
namespace {

std::vector<Routes::Hot> hottest_of(const Blueprint& blueprint, const std::vector<Load>& loads) {
  constexpr std::size_t kept = 256;  // faults seldom change so many, so a full scan is rare
  const auto hotter = [](const Routes::Hot& a, const Routes::Hot& b) {
    return a.congestion != b.congestion ? a.congestion > b.congestion : a.resource < b.resource;
  };
  std::vector<Routes::Hot> all;
  for (Id resource = 0; resource < loads.size(); ++resource) {
    if (loads[resource].job == 0) continue;
    all.push_back({resource, loads[resource].congestion(blueprint.healthy_capacity(resource))});
  }
  const auto end = all.begin() + static_cast<std::ptrdiff_t>(std::min(kept, all.size()));
  std::partial_sort(all.begin(), end, all.end(), hotter);
  return {all.begin(), end};
}

}  // namespace

void rank_congestion(const Blueprint& blueprint, RouteSet& route_set) {
  route_set.pace = 1;
  for (std::size_t phase = 0; phase < route_set.routes.size(); ++phase) {
    Routes& routes = route_set.routes[phase];
    routes.hottest = hottest_of(blueprint, routes.loads);
    route_set.pace += blueprint.delay(blueprint.phases[phase], routes.hottest.front().congestion);
  }
}

void Flows::reset(const Routes& routes, std::uint64_t salt) {
  left_its_zones_ = false;
  routes_ = &routes;
  salt_ = salt;
}

void Flows::add_zones(const Element& element, IdSet& zones) const {
  const Topology& topology = *context.blueprint.topology;
  element.each_link(topology.graph, [&](Id link) { zones.add(topology.zone_of(link)); });
}

double Flows::congestion() const {
  double most = raised_congestion();
  for (const Routes::Hot& hot : routes_->hottest) {
    if (hot.congestion <= most) return most;
    most = std::max(most, congestion_of(hot.resource));
  }
  if (routes_->hottest.back().congestion <= most) return most;
  for (Id resource = 0; resource < routes_->loads.size(); ++resource) {
    most = std::max(most, congestion_of(resource));
  }
  return most;
}

}  // namespace faultline::fabric
