#pragma once

#include <filesystem>
#include <vector>

#include "faultline/scenario/load.hpp"
#include "scenario/toml_text.hpp"

// A scenario is made of layers, of which the later wins: included files, the file, the overrides.

namespace faultline {

/// The file merged over all that it includes. Throws InputError.
Node read_with_includes(const ScenarioSource& source);

/// The same, and adds to `files` each file that it reads.
Node read_with_includes(const ScenarioSource& source, std::vector<std::filesystem::path>& files);

/// Sets one key, and leaves the priors alone. Throws InputError.
void assign(Node& document, Assignment assignment);

/// The last layer, after which [prior] is as it will be read. Throws InputError.
void apply_overrides(Node& document, const std::vector<Override>& overrides);

}  // namespace faultline
