#include "scenario/workload_config.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "faultline/workload/hugging_face.hpp"
#include "scenario/value_types.hpp"

namespace faultline {
namespace {

std::filesystem::path config_path(const Node& name) {
  // An option has no line, and its path is relative to the working folder.
  const std::filesystem::path naming = name.origin.line > 0 ? name.origin.source : "";
  return naming.parent_path() / types::Text::read(name);
}

/// Through the keys, so that the file's values meet the same limits.
void read_config_into(const Keys& keys, const Node& name) {
  const std::filesystem::path file = config_path(name);
  std::string place = file.string() + " ";
  try {
    for (const ConfigEntry& entry : read_hugging_face(file)) {
      const auto target = std::find_if(keys.begin(), keys.end(),
                                       [&](const Key& each) { return each.name == entry.key; });
      if (target->write()) continue;
      Node value;
      std::visit([&](auto scalar) { value.value = scalar; }, entry.value);
      place = fmt::format("{}: {}: ", file.string(), entry.source);
      target->read(value);
    }
  } catch (const BadValue& bad) {
    Problem problem = bad.at(name.origin, "");
    problem.what = place + problem.what;
    throw InputError(problem);
  }
}

}  // namespace

Keys with_config_key(Keys keys) {
  Key config{"config",
             "a file name",
             "A Hugging Face config.json, relative to this file. The keys below win over it.",
             false,
             [keys](const Node& name) { read_config_into(keys, name); },
             nullptr};
  keys.insert(keys.begin(), std::move(config));
  return keys;
}

void add_config_file(const Node& document, std::vector<std::filesystem::path>& files) {
  const Node* name = document.find_path({"workload", "model", "config"});
  if (name == nullptr) return;
  try {
    const std::filesystem::path path = config_path(*name);
    std::error_code ignored;
    files.push_back(std::filesystem::is_directory(path, ignored) ? path / "config.json" : path);
  } catch (const BadValue&) {
    return;  // it names no file, and reading the key reports that
  }
}

}  // namespace faultline
