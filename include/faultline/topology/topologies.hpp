#pragma once

#include <memory>
#include <string>
#include <vector>

#include "faultline/topology/spec.hpp"
#include "faultline/topology/topology.hpp"

namespace faultline::fabric {

/// A problem with one key of [network].
struct KeyProblem {
  std::string key;
  std::string what;
  std::string remedy;
  bool only_if_given = false;
};

using KeyProblems = std::vector<KeyProblem>;

/// Counts the parts whose failure alone cuts off one of a set of nodes.
struct SinglePoints {
  std::int64_t nics = 0;
  std::int64_t leaf_links = 0;
  std::int64_t leaves = 0;
};

/// Everything that depends on `network.topology`.
struct TopologyRules {
  std::string name;
  std::string noun;                     // for messages, as "a BCube"
  std::vector<std::string> own_keys{};  // keys that every other topology refuses

  /// Fills in the sizes. `places` and the default of `nics` are already set.
  void (*size)(const NetworkSpec&, NetworkSizes&) = nullptr;
  KeyProblems (*check)(const NetworkSpec&, const NetworkSizes&) = nullptr;

  // These get only sizes that passed the check.
  std::unique_ptr<Topology> (*make)(const NetworkSizes&) = nullptr;
  std::string (*describe)(const NetworkSizes&) = nullptr;
  /// This may be null if the topology has no single point of failure.
  SinglePoints (*single_points)(const NetworkSizes&, std::int64_t nodes) = nullptr;
};

/// Returns the rules of all topologies, in the order of TopologyKind.
const std::vector<TopologyRules>& topologies();

inline const TopologyRules& rules_of(TopologyKind kind) {
  return topologies().at(static_cast<std::size_t>(kind));
}

/// Formats a size for an error message.
std::string size_text(std::int64_t size);

}  // namespace faultline::fabric
