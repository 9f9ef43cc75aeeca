#include "faultline/scenario/scenario.hpp"
#include "faultline/topology/topologies.hpp"

namespace faultline {

NetworkShape::NetworkShape(const NetworkSpec& network, const ClusterSpec& cluster) {
  places = cluster.nodes + network.tenants * network.tenant_nodes;
  nics = network.nics_per_node.value_or(cluster.gpus_per_node);
  fabric::rules_of(network.topology).size(network, *this);
}

}  // namespace faultline
