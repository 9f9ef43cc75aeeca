#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "faultline/scenario/scenario.hpp"

namespace faultline {

/// Data and context are rings, pipeline is point-to-point, and expert is an all-to-all.
enum class Collective { data, context, pipeline, expert };
inline constexpr std::size_t collective_count = 4;

std::string name_of(Collective collective);

/// How a job uses the network. Ranks fill the nodes in the order tensor, context, data, pipeline.
struct TrafficLayout {
  std::int64_t tensor = 1;
  std::int64_t context = 1;
  std::int64_t data = 1;
  std::int64_t expert = 1;
  std::int64_t pipeline = 1;

  /// Of a step on a non-blocking fabric, the share that waits for each Collective between nodes.
  std::array<double, collective_count> shares{};

  /// From one rank of an expert group to the next. By default `expert` is the inner part of `data`.
  std::optional<std::int64_t> expert_stride{};

  double& share(Collective collective) { return shares[static_cast<std::size_t>(collective)]; }
};

TrafficLayout traffic_layout(const Scenario& scenario);

}  // namespace faultline
