#pragma once

#include <memory>
#include <string>
#include <vector>

#include "faultline/topology/spec.hpp"
#include "faultline/topology/topology.hpp"

namespace faultline::fabric {

/// What is wrong with a key of [network].
struct Objection {
  std::string key;
  std::string what;
  std::string remedy;
  bool only_if_given = false;
};

using Objections = std::vector<Objection>;

/// How many parts there are whose loss alone cuts one of some nodes off.
struct SoleWays {
  std::int64_t nics = 0;
  std::int64_t leaf_links = 0;
  std::int64_t leaves = 0;
};

/// All that depends on `network.topology`.
struct TopologyRules {
  std::string name;
  std::string noun;                     // for messages, as "a BCube"
  std::vector<std::string> own_keys{};  // which every other topology refuses

  /// Fills in the sizes, of which `places` and the default of `nics` are there.
  void (*size)(const NetworkSpec&, NetworkSizes&) = nullptr;
  Objections (*check)(const NetworkSpec&, const NetworkSizes&) = nullptr;

  // These get only sizes that passed the check.
  std::unique_ptr<Topology> (*make)(const NetworkSizes&) = nullptr;
  std::string (*describe)(const NetworkSizes&) = nullptr;
  SoleWays (*sole_ways)(const NetworkSizes&, std::int64_t nodes) = nullptr;  // or there are none
};

/// In the order of TopologyKind.
const std::vector<TopologyRules>& topologies();

inline const TopologyRules& rules_of(TopologyKind kind) {
  return topologies().at(static_cast<std::size_t>(kind));
}

/// A size, for a message.
std::string size_text(std::int64_t size);

}  // namespace faultline::fabric
