#pragma once

#include <filesystem>
#include <vector>

#include "faultline/runner/run.hpp"

namespace faultline {

/// Joins the shards of one run into the result that a single run gives. Throws InputError if they
/// overlap, leave a gap or differ in scenario.
RunReport merge_shards(const std::vector<std::filesystem::path>& shards,
                       const std::filesystem::path& output, bool force);

}  // namespace faultline
