#include <algorithm>

#include "diagnosis/dump.hpp"
#include "diagnosis/record.hpp"
#include "faultline/core/text.hpp"

namespace faultline::diagnosis {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> files_at(const fs::path& path) {
  std::error_code error;
  if (!fs::is_directory(path, error)) return {path};
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(path, error)) {
    const bool hidden = entry.path().filename().string().starts_with('.');
    if (!hidden && !entry.is_directory(error)) files.push_back(entry.path());
  }
  if (files.empty()) {
    throw InputError({{path.string()},
                      "",
                      error ? "cannot be read: " + error.message() : "the folder has no files",
                      "name the one that holds the telemetry"});
  }
  std::sort(files.begin(), files.end());
  return files;
}

void read_file(const fs::path& path, Collection& collection, DumpReader& dumps) {
  TextFile file(path);
  const std::string_view beginning = trimmed(file.ahead());
  if (beginning.empty()) {
    throw file.error("", "the file is empty", "remove it; if it is a dump, its lack is evidence");
  }
  const bool is_json = beginning.starts_with('{') || beginning.starts_with('[');
  const bool is_dump = beginning.starts_with('{') && looks_like_dump(beginning);
  Telemetry& telemetry = collection.telemetry;
  if (!telemetry.ranks.empty() && telemetry.from_dumps != is_dump) {
    throw file.error("", "flight recorder dumps are mixed with other files", "give them apart");
  }
  telemetry.from_dumps = is_dump;
  if (is_dump) return dumps.read(file);
  is_json ? read_json_lines(file, collection) : read_csv(file, collection);
}

}  // namespace

std::vector<fs::path> telemetry_files(const std::vector<fs::path>& paths) {
  std::vector<fs::path> files;
  for (const fs::path& path : paths) {
    for (fs::path& file : files_at(path)) files.push_back(std::move(file));
  }
  return files;
}

Telemetry read_telemetry(const std::vector<fs::path>& paths, std::uint32_t ranks_per_node) {
  Collection collection;
  DumpReader dumps(collection);
  for (const fs::path& file : telemetry_files(paths)) read_file(file, collection, dumps);
  dumps.finish();
  return collection.finish(ranks_per_node);
}

}  // namespace faultline::diagnosis
