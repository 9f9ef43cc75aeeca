#pragma once

#include <nlohmann/json.hpp>

#include <filesystem>

#include "workload/config/family.hpp"

namespace faultline::workload {

/// The language model in a config.json. Text is in lower case, and numbers and flags that were
/// written as text are numbers and flags.
struct ModelConfig {
  /// Throws BadValue, also for a family that the table lacks.
  explicit ModelConfig(const std::filesystem::path& file);

  nlohmann::json model;
  nlohmann::json wrapper;  // the whole file, if the model is only a part of it
  Family family;
};

}  // namespace faultline::workload
