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
  [[nodiscard]] bool relies_on(const Element& element) const override;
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
  void put(Id flow, std::int32_t slices, std::span<const Id> arcs);

 private:
  [[nodiscard]] double capacity(Id link) const {
    return context.health.works(link) ? context.health.bandwidth(link) : 1;
  }
  void displace(Id flow);

  IdSet displaced_;
  Subflows detours_;
};

}  // namespace faultline::fabric
