#pragma once

#include <nlohmann/json.hpp>

#include <filesystem>

namespace faultline::workload {

/// The JSON object in a file, which may have comments or be in UTF-16. Throws BadValue.
nlohmann::json read_json_object(const std::filesystem::path& file);

}  // namespace faultline::workload
