#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "faultline/engine/model.hpp"

// What `check` says of the services: each stage at the peak of its demand, with no fault.

namespace faultline::cli {

nlohmann::ordered_json services_json(const SharedModel& shared);

/// A header, and a row for each stage.
std::vector<std::vector<std::string>> services_table(const SharedModel& shared);

}  // namespace faultline::cli
