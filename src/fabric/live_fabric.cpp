#include "fabric/live_fabric.hpp"

namespace faultline::fabric {

LiveFabric::LiveFabric(const Blueprint& blueprint, FabricSolver solver)
    : blueprint_(blueprint),
      solver_(solver),
      health_(blueprint.graph()),
      connectivity_(blueprint, health_),
      route_set_(&blueprint.route_sets.front()) {
  for (const Phase& phase : blueprint.phases) {
    flows_.push_back(
        method_of(blueprint.routing).flows({blueprint, phase, health_, connectivity_}));
  }
  route_afresh();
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
  route_afresh();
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
  const auto changed = fault.down() ? connectivity_.update(fault.element) : std::span<const Id>{};
  if (connectivity_.main_part_may_have_moved() ||
      std::any_of(flows_.begin(), flows_.end(),
                  [&](const auto& flows) { return flows->relies_on(fault.element); })) {
    route_afresh();
  } else {
    for (const auto& flows : flows_) flows->avoid(fault.element);
    update_pace();
  }
  return changed;
}

std::span<const Id> LiveFabric::close(std::uint64_t name) {
  const OpenFault* found = health_.find(name);
  if (found == nullptr) return {};
  const OpenFault fault = *found;
  health_.close(found);
  const auto changed = fault.down() ? connectivity_.update(fault.element) : std::span<const Id>{};
  route_afresh();  // flows displaced by other faults may now have better paths
  return changed;
}

/// The cost is proportional to the flows that faults displace, and not to the size of the fabric.
void LiveFabric::route_afresh() {
  for (std::size_t phase = 0; phase < flows_.size(); ++phase) {
    flows_[phase]->reset(route_set_->routes[phase], route_set_->salt);
    for (const OpenFault& fault : health_.faults()) flows_[phase]->avoid(fault.element);
  }
  update_pace();
}

double LiveFabric::congestion(std::size_t phase) const {
  const Flows& flows = *flows_[phase];
  if (solver_ == FabricSolver::incremental) return flows.congestion();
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

void LiveFabric::update_pace() {
  pace_ = 1;
  for (std::size_t phase = 0; phase < flows_.size(); ++phase) {
    pace_ += blueprint_.delay(blueprint_.phases[phase], congestion(phase));
  }
}

}  // namespace faultline::fabric
