#pragma once

#include <filesystem>
#include <vector>

#include "faultline/scenario/scenario.hpp"
#include "scenario/node.hpp"

namespace faultline {

/// Appends the files that the services' `demand.trace` name.
void add_demand_files(const Node& document, std::vector<std::filesystem::path>& files);

/// Reads each such file into the `rates` and `seconds` of its demand, which then needs it no more.
void load_demand(const Node& document, Scenario& scenario, Problems& problems);

}  // namespace faultline
