#pragma once

#include <optional>
#include <string>
#include <vector>

#include "faultline/workload/hugging_face.hpp"

namespace faultline::workload {

/// One key's value in each layer.
struct KeyColumn {
  std::string key;
  bool given = false;  // the user has set this key
  std::vector<std::optional<ConfigEntry>> cells{};
};

/// Condenses the table into few keys: what most layers have, and kinds and a pattern for the rest.
/// Cells after the first `layers` belong to a module of multi-token prediction. Throws BadValue.
std::vector<ConfigEntry> condensed(std::vector<KeyColumn> columns, std::size_t layers,
                                   bool dense_layers_given);

}  // namespace faultline::workload
