#include "fabric/live_fabric.hpp"

namespace faultline::fabric {

LiveFabric::LiveFabric(const Blueprint& blueprint, FabricSolver solver)
    : blueprint_(blueprint),
      solver_(solver),
      health_(blueprint.graph()),
      connectivity_(blueprint, health_),
      route_set_(&blueprint.route_sets.front()) {
  for (const Phase& phase : blueprint.phases) {
    phases_.emplace_back(RoutingContext{blueprint, phase, health_, connectivity_});
  }
  forget_reroutings();
}

void LiveFabric::restart(TrajectoryKey key) {
  health_.clear();
  connectivity_.clear();
  hashings_ = Stream(key, Purpose("fabric rehash"));
  use_route_set(random_route_set());
}

void LiveFabric::restart_job() {
  if (blueprint_.route_sets.size() > 1) use_route_set(random_route_set());
}

void LiveFabric::use_route_set(std::size_t route_set) {
  route_set_ = &blueprint_.route_sets[route_set];
  forget_reroutings();
}

std::size_t LiveFabric::random_route_set() {
  double left = open_uniform(hashings_.next());
  std::size_t route_set = 0;
  for (; route_set + 1 < blueprint_.route_sets.size(); ++route_set) {
    left -= blueprint_.route_sets[route_set].chance;
    if (left < 0) break;
  }
  return route_set;
}

std::span<const Id> LiveFabric::open(const OpenFault& fault) {
  if (health_.find(fault.name) != nullptr) return {};
  health_.open(fault);
  for (FaultGroups& phase : phases_) phase.add();
  return update_connectivity(fault);
}

std::span<const Id> LiveFabric::close(std::uint64_t name) {
  const OpenFault* found = health_.find(name);
  if (found == nullptr) return {};
  const OpenFault fault = *found;
  const auto index = static_cast<std::size_t>(found - health_.faults().data());
  health_.close(found);
  for (FaultGroups& phase : phases_) phase.remove(index);
  return update_connectivity(fault);
}

std::span<const Id> LiveFabric::update_connectivity(const OpenFault& fault) {
  pace_.reset();
  if (!fault.down()) return {};
  const std::span<const Id> changed = connectivity_.update(fault.element);
  if (connectivity_.changed_far_away()) forget_reroutings();
  return changed;
}

void LiveFabric::forget_reroutings() {
  pace_.reset();
  for (std::size_t phase = 0; phase < phases_.size(); ++phase) {
    phases_[phase].reset(route_set_->routes[phase], route_set_->salt);
  }
}

double LiveFabric::congestion(std::size_t phase) {
  if (solver_ == FabricSolver::incremental) return phases_[phase].congestion();
  const Flows& flows = phases_[phase].route_all();
  const Subflows subflows = flows.subflows();
  const std::vector<double> rates = max_min_rates(subflows, flows.capacities());
  double longest = 0;
  for (std::size_t i = 0; i < rates.size(); ++i) {
    if (blueprint_.of_job(blueprint_.phases[phase], subflows.all[i].flow)) {
      longest = std::max(longest, 1 / rates[i]);
    }
  }
  return longest;
}

double LiveFabric::pace() {
  if (pace_) return *pace_;
  double pace = 1;
  for (std::size_t phase = 0; phase < phases_.size(); ++phase) {
    pace += blueprint_.delay(blueprint_.phases[phase], congestion(phase));
  }
  return pace_.emplace(pace);
}

}  // namespace faultline::fabric
