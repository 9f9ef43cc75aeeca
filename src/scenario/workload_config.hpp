#pragma once

#include <filesystem>
#include <vector>

#include "faultline/workload/spec.hpp"
#include "scenario/key.hpp"

namespace faultline {

/// Adds `config`, which names a Hugging Face config.json. It is never printed, so the resolved
/// scenario does not need the file.
Keys with_config_key(Keys keys);

/// Fills in those keys of `model` that are not set, from the config.json that `document` names.
void read_config(const Node& document, TransformerSpec& model, Problems& problems);

/// Adds to `files` the config.json that `document` names, if it names one.
void add_config_file(const Node& document, std::vector<std::filesystem::path>& files);

}  // namespace faultline
