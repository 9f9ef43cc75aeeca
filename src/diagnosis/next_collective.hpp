#pragma once

#include <optional>
#include <vector>

#include "faultline/diagnosis/telemetry.hpp"

namespace faultline::diagnosis {

/// Predicts the communicator of each `wanted` rank's next collective from its earlier iterations.
/// There is no prediction for a rank that has not been at this point of the program before.
std::vector<std::optional<std::uint32_t>> next_communicators(const Telemetry& telemetry,
                                                             const std::vector<bool>& wanted);

}  // namespace faultline::diagnosis
