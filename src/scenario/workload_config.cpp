#include "scenario/workload_config.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "faultline/workload/hugging_face.hpp"
#include "scenario/model_keys.hpp"
#include "scenario/value_types.hpp"

namespace faultline {
namespace {

std::filesystem::path config_path(const Node& name) {
  const std::filesystem::path path = types::path_in(name);
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored) ? path / "config.json" : path;
}

/// Stores one entry through its key, so that the file's values must meet the same limits.
void take_entry(const ConfigEntry& entry, TransformerSpec& model) {
  if (entry.kind != 0 && !model.kinds) model.kinds.emplace();
  const Keys keys = entry.kind != 0 ? layer_keys((*model.kinds)[entry.kind]) : model_keys(model);
  if (entry.key.empty()) return;
  const auto target = std::find_if(keys.begin(), keys.end(),
                                   [&](const Key& each) { return each.name == entry.key; });
  if (target == keys.end()) {
    throw BadValue("differs from layer to layer", "give all layers the same");
  }
  if (target->write()) return;
  Node value;
  std::visit([&](const auto& scalar) { value.value = scalar; }, entry.value);
  target->read(value);
}

}  // namespace

Keys with_config_key(Keys keys) {
  Key config{
      .name = "config",
      .type = "a file name",
      .help = "A Hugging Face config.json, relative to this file. The keys below override it."};
  keys.insert(keys.begin(), std::move(config));
  return keys;
}

void read_config(const Node& table, const std::string& path, TransformerSpec& model,
                 Problems& problems) {
  const Node* name = table.find_path({"workload", "model", "config"});
  if (name == nullptr) return;
  std::map<std::string, std::string> given;
  for (const Key& known : model_keys(model)) {
    if (const auto value = known.write()) given[known.name] = *value;
  }
  std::string place;
  try {
    const std::filesystem::path file = config_path(*name);
    place = file.string() + " ";
    for (const ConfigEntry& entry : read_hugging_face(file, given)) {
      place =
          fmt::format("{}: {}: ", file.string(), entry.source.empty() ? entry.key : entry.source);
      take_entry(entry, model);
    }
  } catch (const BadValue& bad) {
    Problem problem = bad.at(name->origin, dotted(path, "workload") + ".model.config");
    problem.what = place + problem.what;
    problems.push_back(problem);
  }
}

void add_config_file(const Node& table, std::vector<std::filesystem::path>& files) {
  const Node* name = table.find_path({"workload", "model", "config"});
  if (name == nullptr) return;
  try {
    files.push_back(config_path(*name));
  } catch (const BadValue&) {
    return;  // the value is not a file name, which read_config reports
  }
}

void add_files_of_jobs(const Node& document, std::vector<std::filesystem::path>& files) {
  const Node* jobs = document.find("jobs");
  if (jobs == nullptr) return;
  for (const Node& group : jobs->children) {
    add_config_file(group, files);
    try {
      if (const Node* trace = group.find("trace")) files.push_back(types::path_in(*trace));
    } catch (const BadValue&) {
      continue;  // the value is not a file name, which reading the key reports
    }
  }
}

}  // namespace faultline
