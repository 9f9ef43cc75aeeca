#pragma once

#include "faultline/fabric/layout.hpp"
#include "faultline/topology/topology.hpp"

namespace faultline::fabric {

/// The connections that send at once while the job waits for one kind of collective. All carry
/// the same number of bytes.
struct Phase {
  Collective collective = Collective::data;
  double share = 0;
  std::vector<Connection> connections;  // the job's, then the tenants'
  Id job_connections = 0;
  Id fan = 1;  // the most that one NIC of the job sends, and receives
};

/// An all-to-all with more peers is represented by so many, evenly spaced.
inline constexpr Id most_peers = 7;

/// The place of each node: first the job's, then the spares, then the tenants'.
std::vector<Id> place_nodes(Id places, JobPlacement placement);

/// Leaves out a collective that takes no time or stays inside nodes. Throws InputError.
std::vector<Phase> phases_of(const Scenario& scenario, const TrafficLayout& layout,
                             const Topology& topology, std::span<const Id> place_of);

}  // namespace faultline::fabric
