// C4P plans the paths of all jobs together. When a link has a fault, the load of its queue pairs is
// spread in slices over the least loaded paths.

#include <limits>
#include <utility>

#include "fabric/routing/path_flows.hpp"
#include "faultline/core/arithmetic.hpp"

namespace faultline::fabric {
namespace {

constexpr Id slices_of_a_port = 16;

void plan_c4p(Blueprint& blueprint) {
  const Id pairs = blueprint.queue_pairs;
  blueprint.slices =
      static_cast<std::int32_t>(divide_up(slices_of_a_port * blueprint.graph().nic_ports, pairs));
  RouteSet& route_set = blueprint.route_sets.emplace_back();
  for (const Phase& phase : blueprint.phases) {
    route_set.routes.push_back(
        routes_along(blueprint, phase, blueprint.topology->spread(phase.connections, pairs)));
  }
  rank_congestion(blueprint, route_set);
}

class PlannedFlows final : public PathFlows {
 public:
  using PathFlows::PathFlows;

 private:
  static constexpr double endless = std::numeric_limits<double>::infinity();

  struct Probe {
    double room = endless;  // slices that fit under the level
    double congestion = 0;  // the congestion after adding one more slice
  };

  [[nodiscard]] bool reroutes_around(Id /*link*/) const override { return true; }

  [[nodiscard]] bool usable(Id link) const {
    return context.health.works(link) && !(avoid_flapping_ && context.health.flaps(link));
  }

  /// Whether every path must use this link, in which case its load cannot tell paths apart.
  [[nodiscard]] bool unavoidable(Id link) const {
    const Graph& graph = context.blueprint.graph();
    return link < graph.tier_links[1] && !graph.servers_forward &&
           (graph.nic_ports == 1 || !usable(link ^ 1));
  }

  /// A NIC's only link limits the job anyway, so other links may be filled up to its congestion.
  void raise_level_for_nics(const Path& path, std::int32_t slices) {
    for (const Id arc : {path.steps().front(), path.steps().back()}) {
      if (!unavoidable(link_of(arc))) continue;
      level_ =
          std::max(level_, (load_on(arc).all + slices) / context.health.bandwidth(link_of(arc)));
    }
  }

  [[nodiscard]] bool usable(const Path& path) const {
    const auto arcs = path.steps();
    return std::all_of(arcs.begin(), arcs.end(), [&](Id arc) { return usable(link_of(arc)); });
  }

  [[nodiscard]] Probe probe(const Path& path) const {
    Probe found;
    for (const Id arc : path.steps()) {
      if (unavoidable(link_of(arc))) continue;
      const double capacity = context.health.bandwidth(link_of(arc));
      const double load = load_on(arc).all;
      found.room = std::min(found.room, level_ * capacity - load);
      found.congestion =
          std::max(found.congestion, capacity == 1 ? load + 1 : (load + 1) / capacity);
    }
    return found;
  }

  /// Fills paths up to `level_`, beginning with the flow's planned one. Returns the lowest level at
  /// which another slice would fit.
  double fill(Id flow, std::int32_t& slices) {
    const Topology& topology = *context.blueprint.topology;
    const Connection connection = connection_of(flow);
    const Id count = topology.paths(connection).all;
    const bool of_job = context.blueprint.of_job(context.phase, flow);
    double next_level = endless;
    Path path;
    Id number = routes().numbers[flow];
    for (Id left = std::min(count, topology.breadth); left > 0 && slices > 0; --left) {
      if (topology.path(connection, number, path) && usable(path)) {
        if (next_level == endless && of_job) raise_level_for_nics(path, slices);
        Probe found = probe(path);
        const auto fit = static_cast<std::int32_t>(std::min<double>(found.room + 1e-6, slices));
        if (fit > 0) {
          put(flow, fit, path.steps());
          slices -= fit;
          if (slices > 0) found = probe(path);
        }
        next_level = std::min(next_level, found.congestion);
      }
      number = number + 1 == count ? 0 : number + 1;
    }
    return next_level;
  }

  void place(std::span<const Id> flows) override {
    level_ = routes().hottest.front().congestion;
    for (const Id flow : flows) {
      avoid_flapping_ = true;
      for (std::int32_t slices = context.blueprint.slices; slices > 0;) {
        const double next_level = fill(flow, slices);
        if (slices == 0) break;
        if (next_level < endless) {
          level_ = std::max(level_, next_level);
        } else if (!std::exchange(avoid_flapping_, false)) {
          put(flow, std::exchange(slices, 0), context.connectivity.any_path(connection_of(flow)));
        }
      }
    }
  }

  double level_ = 0;  // paths are filled up to this congestion
  bool avoid_flapping_ = true;
};

}  // namespace

RoutingMethod c4p_method() {
  return {plan_c4p, [](const RoutingContext& fabric) -> std::unique_ptr<Flows> {
            return std::make_unique<PlannedFlows>(fabric);
          }};
}

}  // namespace faultline::fabric
