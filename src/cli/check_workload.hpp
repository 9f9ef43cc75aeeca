#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>

#include "faultline/scenario/scenario.hpp"

// What `check` says of a scenario that has a workload.

namespace faultline::cli {

nlohmann::ordered_json workload_json(const Scenario& scenario);

/// The workload's figures, as TOML comments.
std::string workload_text(const Scenario& scenario);

}  // namespace faultline::cli
