#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "faultline/fabric/layout.hpp"
#include "faultline/scenario/scenario.hpp"

namespace faultline {

namespace fabric {
struct Blueprint;
}

/// A scenario's network with its traffic routed. It never changes, so all threads share one.
/// A `mode` is an index into `Scenario::failures`.
class FabricPlan {
 public:
  /// The scenario must have a [network]. Throws InputError if the traffic has too many flows.
  explicit FabricPlan(const Scenario& scenario) : FabricPlan(scenario, traffic_layout(scenario)) {}
  FabricPlan(const Scenario& scenario, const TrafficLayout& layout);
  ~FabricPlan();

  /// Returns the number of units that a mode can strike, or 0 if it is not a network mode.
  [[nodiscard]] std::uint32_t units(std::size_t mode) const;

  /// Returns a name such as "node 17 NIC 3", "spine 4" or "leaf 2 - spine 4".
  [[nodiscard]] std::string unit_name(std::size_t mode, std::uint32_t unit) const;

  /// Returns the healthy step time relative to a non-blocking fabric, at ECMP's mean speed.
  [[nodiscard]] double healthy_pace() const;

  /// Whether nodes forward traffic, so that FabricState must be told which are down.
  [[nodiscard]] bool servers_forward() const;

  [[nodiscard]] const fabric::Blueprint& blueprint() const { return *blueprint_; }

 private:
  std::unique_ptr<const fabric::Blueprint> blueprint_;
};

}  // namespace faultline
