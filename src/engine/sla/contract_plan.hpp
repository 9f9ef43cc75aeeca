#pragma once

#include <cstdint>
#include <vector>

#include "faultline/scenario/risk.hpp"

namespace faultline {

/// A contract, resolved for sampling. For uptime, a unit is the node or rack that is up or down. An
/// account is what is judged and credited on its own: all that was sold, or one rack of it.
struct ContractPlan {
  SlaSpec terms;
  std::vector<std::uint8_t> excluded;  // by mode
  std::uint32_t service = 0;           // whose requests give the level, if that is a service's

  std::uint32_t unit_nodes = 1;
  std::uint32_t tolerated = 0;      // nodes that may be out in a unit that is up
  std::uint32_t units = 0;          // that count; they are the cluster's first
  std::uint32_t spare_units = 0;    // of those, so many may be down at no cost
  std::uint32_t account_units = 0;  // the last account may have fewer
  std::uint32_t accounts = 1;

  [[nodiscard]] double window() const { return terms.window.count(); }

  /// The level depends on where a node lies, and not just on how many are out.
  [[nodiscard]] bool sees_racks() const { return unit_nodes > 1 || terms.is_per_rack(); }
};

}  // namespace faultline
