#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "faultline/topology/spec.hpp"

// The network between the nodes, and its faults. docs/model/network.md says what they do.
namespace faultline {

/// The tier of a switch. A link has the tier of the switch at its upper end.
enum class NetworkTier { leaf, spine, core };
enum class Impairment { down, flap, degrade };

std::string name_of(TopologyKind topology);
std::string name_of(Routing routing);
std::string name_of(NetworkTier tier);

struct NetworkFaultSpec {
  std::optional<NetworkTier> tier{};
  std::optional<Impairment> fails{};
  std::optional<double> bandwidth{};
};

struct ClusterSpec;

/// The sizes of a cluster's network, as its topology fills them in.
struct NetworkShape : NetworkSizes {
  NetworkShape(const NetworkSpec& network, const ClusterSpec& cluster);
};

}  // namespace faultline
