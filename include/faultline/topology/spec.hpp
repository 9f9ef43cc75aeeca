#pragma once

#include <cstdint>
#include <optional>

// The network between the nodes as the user wrote it. docs/model/network.md says what it does.
namespace faultline {

/// An index into topologies(). A topology needs an enumerator only if C++ code refers to it.
enum class TopologyKind { fat_tree, rail, bcube };
enum class Routing { ecmp, c4p, spray };
enum class JobPlacement { packed, scattered };

struct NetworkSpec {
  TopologyKind topology = TopologyKind::fat_tree;
  Routing routing = Routing::ecmp;
  std::int64_t ports = 64;
  double link_gbps = 400;
  std::optional<std::int64_t> tiers{};
  std::optional<double> oversubscription{};
  std::optional<std::int64_t> nics_per_node{};
  bool dual_port = false;
  std::optional<std::int64_t> bcube_n{};
  std::optional<std::int64_t> bcube_k{};

  JobPlacement placement = JobPlacement::packed;
  std::int64_t queue_pairs = 4;
  std::int64_t tenants = 0;
  std::int64_t tenant_nodes = 16;

  std::optional<double> communication{};
  std::optional<std::int64_t> pipeline_stages{};
  std::optional<double> pipeline_share{};
  std::optional<std::int64_t> expert_nodes{};
  std::optional<double> expert_share{};
};

/// The sizes that follow from a [network] table. They may be impossible until they are checked.
struct NetworkSizes {
  std::int64_t places = 0;  // positions for nodes, including the tenants'
  std::int64_t nics = 0;    // NICs of each node
  std::int64_t nic_ports = 1;
  std::int64_t tiers = 1;

  // These describe a Clos.
  std::int64_t down = 0;  // downlinks of a leaf; `up` counts its uplinks
  std::int64_t up = 0;
  std::int64_t leaves = 0;
  std::int64_t pod_leaves = 0;
  std::int64_t pods = 0;
  std::int64_t spine_up = 0;

  // These describe a BCube, whose nodes have k + 1 NICs.
  std::int64_t n = 0;
  std::int64_t bcube_places = 0;  // n^(k + 1), capped far above any limit

  [[nodiscard]] std::int64_t links() const {
    return places * nics * nic_ports + up * (leaves + pods * spine_up);
  }
};

}  // namespace faultline
