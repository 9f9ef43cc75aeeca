#include "faultline/fabric/cutting.hpp"

#include "faultline/topology/topologies.hpp"

namespace faultline::fabric {

double units_that_cut(const Scenario& scenario, const FailureSpec& mode) {
  const NetworkSpec& network = scenario.network.value();
  const auto single_points = rules_of(network.topology).single_points;
  const bool down = mode.network.fails.value_or(Impairment::down) == Impairment::down;
  if (!down || single_points == nullptr) return 0;
  const SinglePoints points =
      single_points(NetworkShape(network, scenario.cluster), scenario.job.nodes);
  if (mode.unit == Unit::nic) return static_cast<double>(points.nics);
  if (mode.network.tier.value_or(NetworkTier::leaf) != NetworkTier::leaf) return 0;
  return static_cast<double>(mode.unit == Unit::network_switch ? points.leaves : points.leaf_links);
}

}  // namespace faultline::fabric
