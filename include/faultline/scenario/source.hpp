#pragma once

#include <concepts>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>

namespace faultline {

/// A scenario's file, or TOML that is read as if such a file held it. Messages then give the same
/// name, and the files that the TOML names are looked for in the same folder.
struct ScenarioSource {
  ScenarioSource() = default;

  template <std::convertible_to<std::filesystem::path> Path>
  ScenarioSource(Path path, std::optional<std::string> text = {})
      : file(std::move(path)), toml(std::move(text)) {}

  std::filesystem::path file;
  std::optional<std::string> toml;
};

}  // namespace faultline
