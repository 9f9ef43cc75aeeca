// Ideal packet spraying uses all links of a cut as one link. No routing can carry more across a
// cut, so this is an upper bound for all routings.

#include "fabric/routing/routing.hpp"

namespace faultline::fabric {
namespace {

template <class Visit>
void each_cut_with(const Topology& topology, Id link, Visit visit) {
  for (const Id cut : topology.cuts_with(link)) {
    if (cut != none) visit(cut);
  }
}

void plan_spray(Blueprint& blueprint) {
  const Topology& topology = *blueprint.topology;
  blueprint.queue_pairs = 1;
  blueprint.cut_links.resize(topology.cuts);
  for (Id link = 0; link < topology.graph.links.size(); ++link) {
    each_cut_with(topology, link, [&](Id cut) { ++blueprint.cut_links[cut]; });
  }
  RouteSet& route_set = blueprint.route_sets.emplace_back();
  Path crossed;
  for (const Phase& phase : blueprint.phases) {
    std::vector<Load>& loads = route_set.routes.emplace_back().loads;
    loads.resize(blueprint.resources());
    for (Id flow = 0; flow < phase.connections.size(); ++flow) {
      topology.cuts_crossed(phase.connections[flow], crossed);
      for (const Id cut : crossed.steps()) loads[cut].add(1, blueprint.of_job(phase, flow));
    }
  }
  rank_congestion(blueprint, route_set);
}

class SprayedFlows final : public Flows {
 public:
  explicit SprayedFlows(const RoutingContext& fabric)
      : Flows(fabric),
        counted_(context.blueprint.graph().links.size()),
        changed_(context.blueprint.resources()),
        capacities_(context.blueprint.resources()) {}

  void reset(const Routes& routes, std::uint64_t salt) override {
    Flows::reset(routes, salt);
    counted_.clear();
    changed_.clear();
  }

  void avoid(const Element& element) override {
    element.each_link(context.blueprint.graph(), [&](Id link) {
      if (!counted_.add(link)) return;
      each_cut_with(*context.blueprint.topology, link, [&](Id cut) {
        for (const Id resource : {upward(cut), downward(cut)}) {
          double& capacity = capacities_[resource];
          if (changed_.add(resource)) capacity = context.blueprint.healthy_capacity(resource);
          capacity = or_healthy(capacity - (1 - bandwidth(link)), resource);
        }
      });
    });
  }

  [[nodiscard]] Subflows subflows() const override {
    Subflows all;
    Path crossed;
    for (Id flow = 0; flow < context.phase.connections.size(); ++flow) {
      context.blueprint.topology->cuts_crossed(context.phase.connections[flow], crossed);
      all.add(flow, 1, crossed.steps());
    }
    return all;
  }

  [[nodiscard]] std::vector<double> capacities() const override {
    std::vector<double> all(context.blueprint.resources());
    for (Id arc = 0; arc < context.blueprint.graph().arcs(); ++arc) {
      each_cut_with(*context.blueprint.topology, link_of(arc),
                    [&](Id cut) { all[2 * cut + arc % 2] += bandwidth(link_of(arc)); });
    }
    for (Id cut = 0; cut < all.size(); ++cut) all[cut] = or_healthy(all[cut], cut);
    return all;
  }

 private:
  [[nodiscard]] double raised_congestion() const override {
    double most = 0;
    for (const Id resource : changed_.all()) most = std::max(most, congestion_of(resource));
    return most;
  }

  [[nodiscard]] double congestion_of(Id resource) const override {
    return routes().loads[resource].congestion(changed_.has(resource)
                                                   ? capacities_[resource]
                                                   : context.blueprint.healthy_capacity(resource));
  }

  /// A link of an unreachable terminal counts as healthy, because its spare has links of its own.
  [[nodiscard]] double bandwidth(Id link) const {
    const Graph& graph = context.blueprint.graph();
    const bool replaced =
        link < graph.tier_links[1] && !context.connectivity.reachable(graph.links[link].lower);
    return replaced ? 1 : context.health.bandwidth(link);
  }

  [[nodiscard]] double or_healthy(double capacity, Id resource) const {
    return capacity > 0 ? capacity : context.blueprint.healthy_capacity(resource);
  }

  IdSet counted_;                   // links whose loss has been taken off their cuts
  IdSet changed_;                   // resources
  std::vector<double> capacities_;  // valid for those that have changed
};

}  // namespace

RoutingMethod spray_method() {
  return {plan_spray, [](const RoutingContext& fabric) -> std::unique_ptr<Flows> {
            return std::make_unique<SprayedFlows>(fabric);
          }};
}

}  // namespace faultline::fabric
