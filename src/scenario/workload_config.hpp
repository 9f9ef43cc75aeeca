#pragma once

#include <filesystem>
#include <vector>

#include "faultline/workload/spec.hpp"
#include "scenario/key.hpp"

namespace faultline {

/// Adds `config`, which names a Hugging Face config.json. It is never printed, so the resolved
/// scenario does not need the file.
Keys with_config_key(Keys keys);

/// Fills in those keys of `model` that are not set, from the config.json that the workload in
/// `table` names. `path` is the table's dotted key, which is empty for the top level.
void read_config(const Node& table, const std::string& path, TransformerSpec& model,
                 Problems& problems);

/// Adds to `files` the config.json that the workload in `table` names, if it names one.
void add_config_file(const Node& table, std::vector<std::filesystem::path>& files);

/// Adds to `files` the config.json and the trace of each [jobs.NAME] in `document`.
void add_files_of_jobs(const Node& document, std::vector<std::filesystem::path>& files);

}  // namespace faultline
