#pragma once

#include <filesystem>
#include <vector>

#include "scenario/key.hpp"

namespace faultline {

/// Adds `config`, which reads a Hugging Face config.json into those of `keys` that are not given.
/// It is never printed, so the resolved scenario does not need the file.
Keys with_config_key(Keys keys);

/// Adds to `files` the one that the key `config` of a scenario's `document` reads, if there is one.
void add_config_file(const Node& document, std::vector<std::filesystem::path>& files);

}  // namespace faultline
