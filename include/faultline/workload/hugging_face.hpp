#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <variant>
#include <vector>

namespace faultline {

inline constexpr std::size_t most_model_layers = 10'000;
inline constexpr std::size_t longest_layer_pattern = 2000;  // also limits a list in a config.json

/// The value that a config.json gives one key of [workload.model].
struct ConfigEntry {
  std::string key;  // empty for an entry that only declares its kind
  std::variant<double, bool, std::string> value;
  std::string source;  // its name in the file, if it has one
  char kind = 0;       // the letter of the kind of layer; 0 for the whole model
};

/// Reads a Hugging Face config.json. `given` holds the keys that the user has set, as TOML. They
/// take precedence, also in the values that are derived from them. Throws BadValue.
std::vector<ConfigEntry> read_hugging_face(const std::filesystem::path& file,
                                           const std::map<std::string, std::string>& given = {});

}  // namespace faultline
