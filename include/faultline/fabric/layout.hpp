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

  /// For each Collective, the share of an ideal step that waits for its traffic between nodes.
  std::array<double, collective_count> shares{};

  /// The distance between ranks of an expert group. By default the groups are inside `data`.
  std::optional<std::int64_t> expert_stride{};

  double& share(Collective collective) { return shares[static_cast<std::size_t>(collective)]; }
};

TrafficLayout traffic_layout(const Scenario& scenario);

}  // namespace faultline
