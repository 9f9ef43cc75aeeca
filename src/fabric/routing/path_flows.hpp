#pragma once

#include "fabric/routing/routing.hpp"

namespace faultline::fabric {

/// Builds the Routes in which flow i takes its path number `numbers[i]`.
Routes routes_along(const Blueprint& blueprint, const Phase& phase, std::vector<Id> numbers);

/// Flows that each follow one path. A fault displaces only the flows on its links, and `place`
/// reroutes those.
class PathFlows : public Flows {
 public:
  explicit PathFlows(const RoutingContext& fabric);

  void reset(const Routes& routes, std::uint64_t salt) override;
  void add_zones(const Element& element, IdSet& zones) const override;
  void avoid(const Element& element) override;
  [[nodiscard]] Subflows subflows() const override;
  [[nodiscard]] std::vector<double> capacities() const override;

 protected:
  /// Whether this routing moves flows off a link that has a fault.
  [[nodiscard]] virtual bool reroutes_around(Id link) const = 0;

  /// Puts all slices of these flows on paths that work.
  virtual void place(std::span<const Id> flows) = 0;

  [[nodiscard]] Connection connection_of(Id flow) const {
    return context.phase.connections[flow / context.blueprint.queue_pairs];
  }
  void put(Id flow, std::int32_t slices, std::span<const Id> arcs) {
    add_load(flow, slices, arcs);
    detours_.add(flow, slices, arcs);
  }

  /// For a flow whose own paths are all broken.
  void put_on_any_path(Id flow, std::int32_t slices);

  /// The slices of all jobs on an arc.
  [[nodiscard]] std::int32_t load_on(Id arc) const {
    return holds_totals_ ? loads_[arc] : healthy_[arc].all + loads_[arc];
  }

  /// The same, if there is only one set of routes.
  [[nodiscard]] std::int32_t total_on(Id arc) const { return loads_[arc]; }

 private:
  [[nodiscard]] double raised_congestion() const override;
  [[nodiscard]] double congestion_of(Id arc) const override;
  void add_load(Id flow, std::int32_t slices, std::span<const Id> arcs) {
    for (const Id arc : arcs) loads_[arc] += slices;
    if (others_.empty() || context.blueprint.of_job(context.phase, flow)) return;
    for (const Id arc : arcs) others_[arc] += slices;
  }
  [[nodiscard]] double capacity(Id link) const {
    return context.health.works(link) ? context.health.bandwidth(link) : 1;
  }
  void displace(Id flow);

  std::span<const Load> healthy_;

  // A search reads the loads of thousands of arcs, so they are kept as small as they can be.
  bool holds_totals_;                 // or else `loads_` has only the changes from `healthy_`
  std::vector<std::int32_t> loads_;   // by arc
  std::vector<std::int32_t> others_;  // the changes by other jobs' flows, if there are any

  std::vector<Path> left_paths_;  // those of the displaced flows on the healthy fabric
  std::vector<Id> slow_links_;
  IdSet displaced_;
  Subflows detours_;
};

}  // namespace faultline::fabric
