#pragma once

#include "fabric/blueprint.hpp"
#include "fabric/connectivity.hpp"
#include "fabric/max_min.hpp"

namespace faultline::fabric {

/// Everything that the flows of one phase need to know of the fabric.
struct RoutingContext {
  const Blueprint& blueprint;
  const Phase& phase;
  const Health& health;
  Connectivity& connectivity;
};

/// The current flows of one phase: the healthy routes, plus the few resources that faults changed.
///
/// The flows of a terminal that is down or cut off stay where they were, and stand for those of the
/// spare that replaces it. For them, a resource that is completely down counts as healthy.
class Flows {
 public:
  explicit Flows(const RoutingContext& fabric) : context(fabric) {}
  virtual ~Flows() = default;

  /// Forgets all faults, and starts again from these healthy routes.
  virtual void reset(const Routes& routes, std::uint64_t salt);

  /// Adds the zones whose health or load can affect `avoid(element)`, or that it can change.
  virtual void add_zones(const Element& element, IdSet& zones) const;

  /// Reroutes around a fault, which must already be recorded in Health.
  virtual void avoid(const Element& element) = 0;

  /// Whether some flow has taken a path outside its zones since the last reset.
  [[nodiscard]] bool left_its_zones() const { return left_its_zones_; }

  /// Whether the healthy fabric's most congested resource may now be less so.
  [[nodiscard]] bool relieves_hottest() const {
    const Routes::Hot& hot = routes_->hottest.front();
    return congestion_of(hot.resource) < hot.congestion;
  }

  /// Returns the highest congestion of any resource. Under max-min fairness the most congested
  /// resource limits its flows first, so this alone gives the rate of the slowest flow.
  [[nodiscard]] double congestion() const;

  /// These two list all flows and all capacities from scratch, for the full solver.
  [[nodiscard]] virtual Subflows subflows() const = 0;
  [[nodiscard]] virtual std::vector<double> capacities() const = 0;

 protected:
  /// Returns the highest congestion of the resources that have gained load or lost capacity.
  [[nodiscard]] virtual double raised_congestion() const = 0;

  /// It may be too low for a resource that has lost capacity.
  [[nodiscard]] virtual double congestion_of(Id resource) const = 0;

  void note_path_outside_zones() { left_its_zones_ = true; }
  [[nodiscard]] const Routes& routes() const { return *routes_; }
  [[nodiscard]] std::uint64_t salt() const { return salt_; }

  RoutingContext context;

 private:
  const Routes* routes_ = nullptr;
  std::uint64_t salt_ = 0;
  bool left_its_zones_ = false;
};

struct RoutingMethod {
  /// Routes the healthy fabric, which fills in the blueprint's route sets.
  void (*plan)(Blueprint&);
  std::unique_ptr<Flows> (*flows)(const RoutingContext&);
};

RoutingMethod ecmp_method();
RoutingMethod c4p_method();
RoutingMethod spray_method();

inline RoutingMethod method_of(Routing routing) {
  constexpr std::array methods{ecmp_method, c4p_method, spray_method};  // in the order of Routing
  return methods.at(static_cast<std::size_t>(routing))();
}

/// Finds the most congested resources of each phase, and from them the pace.
void rank_congestion(const Blueprint& blueprint, RouteSet& route_set);

}  // namespace faultline::fabric
