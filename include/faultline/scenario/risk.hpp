#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "faultline/core/duration.hpp"

namespace faultline {

enum class ServiceLevel { node_uptime, rack_uptime, goodput, service };

/// What is judged and credited on its own: all that was sold, or each rack of it.
enum class JudgedPer { cluster, rack };

struct CreditTier {
  double below = 0;
  double credit = 0;  // a share of the window's bill
};

/// A contract: a promise for each billing window, and what is paid back if it is broken.
struct SlaSpec {
  Duration window{};
  ServiceLevel level = ServiceLevel::node_uptime;
  double promise = 0;
  std::vector<std::string> exclude;  // names of failure modes
  std::vector<CreditTier> credits;
  double confidence = 0.95;
  std::optional<std::int64_t> rack_tolerates;  // nodes that may be out in a rack that counts as up
  std::optional<std::int64_t> sold{};          // nodes or racks, as the level counts
  std::optional<JudgedPer> per{};
  std::optional<std::string> service{};

  [[nodiscard]] bool is_per_rack() const { return per == JudgedPer::rack; }
  [[nodiscard]] bool is_of_uptime() const {
    return level == ServiceLevel::node_uptime || level == ServiceLevel::rack_uptime;
  }
};

}  // namespace faultline
