#pragma once

#include <string>
#include <unordered_map>

#include "diagnosis/hosts.hpp"

namespace faultline::diagnosis {

/// Builds a Telemetry record by record, and gives names and rank numbers indices as they turn up.
class TelemetryBuilder {
 public:
  RankId rank(std::uint32_t number);

  /// Puts the rank on `node` unless an earlier record has placed it, and returns its node's name.
  const std::string& place(RankId rank, std::string_view node);

  std::uint32_t communicator(std::string_view name);

  /// Sorts the ranks and gives each a node.
  Telemetry finish(const Hosts& hosts);

  Telemetry telemetry;

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  using Places = std::unordered_map<std::string, std::uint32_t, Hash, std::equal_to<>>;

  std::unordered_map<std::uint32_t, RankId> ranks_;
  Places nodes_;
  Places communicators_;
};

}  // namespace faultline::diagnosis
