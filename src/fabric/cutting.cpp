#include "faultline/fabric/cutting.hpp"

#include "faultline/topology/topologies.hpp"

namespace faultline::fabric {

double units_that_cut(const Scenario& scenario, const FailureSpec& mode) {
  const NetworkSpec& network = scenario.network.value();
  const auto sole_ways = rules_of(network.topology).sole_ways;
  const bool down = mode.network.fails.value_or(Impairment::down) == Impairment::down;
  if (!down || sole_ways == nullptr) return 0;
  const SoleWays ways = sole_ways(NetworkShape(network, scenario.cluster), scenario.job.nodes);
  if (mode.unit == Unit::nic) return static_cast<double>(ways.nics);
  if (mode.network.tier.value_or(NetworkTier::leaf) != NetworkTier::leaf) return 0;
  return static_cast<double>(mode.unit == Unit::network_switch ? ways.leaves : ways.leaf_links);
}

}  // namespace faultline::fabric
