#pragma once

#include "faultline/topology/topology.hpp"

namespace faultline::fabric {

/// Colours the edges of a bipartite graph, with `vertices` on each side, so that a vertex with d
/// edges has no colour more often than d / colours, rounded up.
std::vector<Id> colour_evenly(std::span<const Connection> edges, Id vertices, Id colours);

}  // namespace faultline::fabric
