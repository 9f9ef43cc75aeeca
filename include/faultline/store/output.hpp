#pragma once

#include <filesystem>

#include "faultline/store/file.hpp"
#include "faultline/store/result_file.hpp"

namespace faultline {

/// Throws InputError unless a result can be written to `output`.
void check_output(const std::filesystem::path& output, bool replace);

/// The file appears whole or not at all, and an earlier one is untouched until then.
void publish_result(const std::filesystem::path& output, bool replace,
                    const ResultContent& content);

}  // namespace faultline
