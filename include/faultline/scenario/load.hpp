#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "faultline/scenario/scenario.hpp"
#include "faultline/scenario/source.hpp"

namespace faultline {

struct Override {
  std::string assignment;        // KEY=VALUE
  std::string source = "--set";  // how error messages name the override
};

/// Reads a file and what it includes, applies the overrides in order, and validates the whole.
/// Throws InputError with every problem found.
Scenario load_scenario(const ScenarioSource& source, const std::vector<Override>& overrides = {});

/// Does the same for TOML text that includes no files, or for what to_stored_text() gives.
Scenario parse_scenario(std::string_view toml, const std::vector<Override>& overrides = {});

/// Parses the scenario stored in a result file. An earlier step model may have accepted a workload
/// that no longer fits the GPUs' memory or the racks, and the result must still open.
Scenario parse_stored_scenario(std::string_view toml);

/// Returns bytes that hold the stored scenarios of a run that is being resumed. Their traces stand
/// in for trace files that are gone.
using EarlierScenario = std::function<std::string()>;

// These also add to `files` each file that they read, even if they then throw.

Scenario load_scenario(const ScenarioSource& source, const std::vector<Override>& overrides,
                       std::vector<std::filesystem::path>& files,
                       const EarlierScenario& earlier = {});
Scenario parse_scenario(std::string_view toml, const std::vector<Override>& overrides,
                        std::vector<std::filesystem::path>& files);

}  // namespace faultline
