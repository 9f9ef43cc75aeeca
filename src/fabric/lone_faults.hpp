#pragma once

#include <algorithm>
#include <limits>
#include <map>
#include <tuple>

#include "fabric/health.hpp"

namespace faultline::fabric {

/// What rerouting some faults gave, on a fabric with no other fault.
struct Rerouting {
  double congestion = 0;
  bool relieves_hottest = false;
  bool left_its_zones = false;

  bool operator==(const Rerouting&) const = default;
};

/// Remembers the rerouting of each fault that has struck alone. Few results differ, so an element
/// takes one byte for each way to fail and each set of routes.
class LoneFaults {
 public:
  explicit LoneFaults(const Graph& graph) : graph_(graph) {}

  /// Calls `reroute` unless its result is known.
  template <class Reroute>
  Rerouting find(const OpenFault& fault, std::uint64_t salt, Reroute reroute) {
    const Element& element = fault.element;
    const bool of_links = element.links > 0;
    std::vector<Index>& indexes = indexes_[{salt, element.links, fault.bandwidth, fault.flaps}];
    indexes.resize(of_links ? graph_.links.size() : graph_.vertices(), unknown);
    Index& index = indexes[of_links ? element.first_link : element.vertex];
    if (index != unknown) return results_[index];

    const Rerouting found = reroute();
    index = static_cast<Index>(std::ranges::find(results_, found) - results_.begin());
    if (index == results_.size() && index != unknown) results_.push_back(found);
    return found;
  }

 private:
  using Index = std::uint8_t;
  static constexpr Index unknown = std::numeric_limits<Index>::max();

  const Graph& graph_;
  std::map<std::tuple<std::uint64_t, Id, double, bool>, std::vector<Index>> indexes_;
  std::vector<Rerouting> results_;
};

}  // namespace faultline::fabric
