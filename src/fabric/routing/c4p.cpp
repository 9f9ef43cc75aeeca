// C4P plans the paths of all jobs together. When a link has a fault, the load of its queue pairs is
// spread in slices over the least loaded paths.

#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "fabric/routing/known_detours.hpp"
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
  explicit PlannedFlows(const RoutingContext& fabric) : PathFlows(fabric) {
    // Some of the servers are always down, so the same flows are rerouted again and again.
    if (!fabric.blueprint.graph().servers_forward) return;
    known_.emplace(*fabric.blueprint.topology,
                   fabric.phase.connections.size() * fabric.blueprint.queue_pairs);
  }

 private:
  static constexpr double endless = std::numeric_limits<double>::infinity();

  struct Probe {
    double room = endless;  // slices that fit under the level
    double congestion = 0;  // the congestion after adding one more slice
  };

  /// The search for room for one flow at one level.
  struct Filling {
    Id flow;
    std::int32_t slices;          // that have no path yet
    double next_level = endless;  // the lowest at which another slice would fit
    std::int32_t full = std::numeric_limits<std::int32_t>::max();  // a load that cannot lower it
  };

  [[nodiscard]] bool reroutes_around(Id /*link*/) const override { return true; }

  [[nodiscard]] bool usable(Id link) const {
    const Health& health = context.health;
    return health.intact(link) || (health.works(link) && !(avoid_flapping_ && health.flaps(link)));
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
      level_ = std::max(level_, (total_on(arc) + slices) / context.health.bandwidth(link_of(arc)));
    }
  }

  /// The arcs whose load can tell this path from the flow's others.
  [[nodiscard]] std::span<const Id> avoidable_arcs(const Path& path) const {
    std::span<const Id> arcs = path.steps();
    if (unavoidable(link_of(arcs.front()))) arcs = arcs.subspan(1);
    return unavoidable(link_of(arcs.back())) ? arcs.first(arcs.size() - 1) : arcs;
  }

  [[nodiscard]] Probe probe(std::span<const Id> arcs) const {
    Probe found;
    std::int32_t most_on_intact = -1;
    for (const Id arc : arcs) {
      if (context.health.intact(link_of(arc))) {
        most_on_intact = std::max(most_on_intact, total_on(arc));
        continue;
      }
      const double capacity = context.health.bandwidth(link_of(arc));
      found.room = std::min(found.room, level_ * capacity - total_on(arc));
      found.congestion = std::max(found.congestion, (total_on(arc) + 1) / capacity);
    }
    if (most_on_intact < 0) return found;
    return {std::min(found.room, level_ - most_on_intact),
            std::max<double>(found.congestion, most_on_intact + 1)};
  }

  /// `arcs` are the avoidable ones of a usable path.
  void fill_path(Filling& filling, const Path& path, std::span<const Id> arcs) {
    if (filling.next_level == endless && context.blueprint.of_job(context.phase, filling.flow)) {
      raise_level_for_nics(path, filling.slices);
    }
    Probe found = probe(arcs);
    const auto fit = static_cast<std::int32_t>(std::min<double>(found.room + 1e-6, filling.slices));
    if (fit > 0) {
      put(filling.flow, fit, path.steps());
      filling.slices -= fit;
      if (filling.slices == 0) return;
      if (found.congestion >= filling.next_level - fit) return;
      found = probe(arcs);
    }
    if (found.congestion >= filling.next_level) return;
    filling.next_level = found.congestion;
    filling.full = static_cast<std::int32_t>(std::min(std::ceil(found.congestion), 1e9)) - 1;
  }

  /// Most paths of a busy fabric are full. One arc is enough to tell, and a full first or last arc
  /// rules out the whole run.
  void fill_run(Filling& filling, Path& path, const PathRun& run) {
    const std::span<const Id> all = path.steps();
    if (!usable(link_of(all.front())) || !usable(link_of(all.back()))) return;
    const std::span<const Id> arcs = avoidable_arcs(path);
    const std::span<const Id> inner = all.subspan(1, all.size() - 2);
    const auto is_full = [&](Id arc) { return total_on(arc) >= filling.full; };
    const auto ends_are_full = [&] {
      return (arcs.begin() == all.begin() && is_full(all.front())) ||
             (arcs.end() == all.end() && is_full(all.back()));
    };
    if (ends_are_full()) return;
    const auto is_closed = [&](Id arc) { return is_full(arc) || !usable(link_of(arc)); };
    for (Id left = run.paths;; path.advance(run)) {
      if (std::ranges::none_of(inner, is_closed)) {
        fill_path(filling, path, arcs);
        if (filling.slices == 0 || ends_are_full()) return;
      }
      if (--left == 0) return;
    }
  }

  /// Fills paths up to `level_`, beginning with the flow's planned one.
  void fill(Filling& filling) {
    const Topology& topology = *context.blueprint.topology;
    const Connection connection = connection_of(filling.flow);
    const Id count = topology.paths(connection).all;
    Id number = routes().numbers[filling.flow];
    for (Id left = std::min(count, topology.breadth); left > 0 && filling.slices > 0;) {
      PathRun run = topology.run_from(connection, number);
      run.paths = std::min(run.paths, left);
      if (topology.path(connection, number, path_)) fill_run(filling, path_, run);
      left -= run.paths;
      number = number + run.paths == count ? 0 : number + run.paths;
    }
  }

  /// Does what `fill` would, in the usual case that the first path with any room takes the whole
  /// flow. No link may be unavoidable.
  bool put_whole(Id flow, KnownDetours& known) {
    const std::int32_t slices = context.blueprint.slices;
    const auto level = static_cast<std::int32_t>(std::min(level_ + 1e-6, 1e9));
    const auto blocks = [&](Id arc) { return total_on(arc) >= level || !usable(link_of(arc)); };
    const auto takes_all = [&](const Path* path) {
      return path != nullptr && std::ranges::all_of(path->steps(), [&](Id arc) {
               return total_on(arc) + slices <= level && context.health.intact(link_of(arc));
             });
    };
    const Path* path = known.recall(flow, blocks);
    if (!takes_all(path)) {
      path = known.search(flow, connection_of(flow), routes().numbers[flow], blocks);
      if (!takes_all(path)) return false;
    }
    put(flow, slices, path->steps());
    return true;
  }

  [[gnu::flatten]] void place(std::span<const Id> flows) override {
    level_ = routes().hottest.front().congestion;
    for (const Id flow : flows) {
      avoid_flapping_ = true;
      if (known_ && put_whole(flow, *known_)) continue;
      for (Filling filling{flow, context.blueprint.slices};;) {
        fill(filling);
        if (filling.slices == 0) break;
        if (filling.next_level < endless) {
          level_ = std::max(level_, filling.next_level);
          filling = {flow, filling.slices};
        } else if (!std::exchange(avoid_flapping_, false)) {
          put_on_any_path(flow, filling.slices);
          break;
        }
      }
    }
  }

  std::optional<KnownDetours> known_;
  Path path_{};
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
