#pragma once

#include "faultline/fabric/layout.hpp"
#include "faultline/topology/topology.hpp"

namespace faultline::fabric {

/// The connections that send at once while the job waits for one kind of collective. All carry
/// the same number of bytes.
struct Phase {
  Collective collective = Collective::data;
  double share = 0;
  std::vector<Connection> connections{};  // the job's, then the tenants'
  Id job_connections = 0;
  Id fan = 1;  // the most connections that one of the job's NICs sends or receives
};

/// A larger all-to-all is represented by this many peers, evenly spaced.
inline constexpr Id most_peers = 7;

/// Returns each node's place in the fabric. The job's nodes come first, then spares, then tenants.
std::vector<Id> place_nodes(Id places, JobPlacement placement);

/// Returns a phase for each collective that takes time and crosses nodes. Throws InputError.
std::vector<Phase> phases_of(const Scenario& scenario, const TrafficLayout& layout,
                             const Topology& topology, std::span<const Id> place_of);

}  // namespace faultline::fabric
