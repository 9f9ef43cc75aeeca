#pragma once

#include <string>
#include <unordered_map>

#include "diagnosis/hosts.hpp"

namespace faultline::diagnosis {

/// Telemetry while it is being read: names and rank numbers get places as they turn up.
class Collection {
 public:
  RankId rank(std::uint32_t number);

  /// Gives the rank's node, which is another if an earlier record said so.
  const std::string& place(RankId rank, std::string_view node);

  std::uint32_t communicator(std::string_view name);

  /// Puts the ranks in order, and on nodes.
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
