// Chooses the files to read. People write a diagnosis beside its telemetry, and logs beside dumps.

#include <algorithm>
#include <array>
#include <set>

#include "diagnosis/dumps/dump.hpp"
#include "diagnosis/host_list.hpp"
#include "faultline/core/text.hpp"
#include "faultline/diagnosis/telemetry.hpp"

namespace faultline::diagnosis {
namespace {

namespace fs = std::filesystem;

struct Candidate {
  fs::path path;
  bool named = false;  // the user named the file itself, and not just its folder
  std::optional<std::string> beginning{};
};

/// PyTorch can leave named pipes beside its dumps, and reading one would never end.
std::vector<fs::path> files_in(const fs::path& folder) {
  std::error_code error;
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const bool hidden = entry.path().filename().string().starts_with('.');
    if (!hidden && !entry.is_directory(error) && !entry.is_other(error)) {
      files.push_back(entry.path());
    }
  }
  if (files.empty()) {
    throw InputError({{folder.string()},
                      "",
                      error ? "cannot be read: " + error.message() : "the folder has no files",
                      "name the one that holds the telemetry"});
  }
  std::sort(files.begin(), files.end());
  return files;
}

/// The file's first bytes. There are none for a pipe, which can be read only once.
std::optional<std::string> beginning_of(const fs::path& path) {
  std::error_code unreadable;
  if (!fs::is_regular_file(path, unreadable)) return std::nullopt;
  try {
    return std::string(TextFile(path, /*chunk_bytes=*/4096).ahead());
  } catch (const InputError&) {
    return std::nullopt;  // the reader reports it
  }
}

/// What the names of a job's dumps share: all before the last number.
std::string before_number(const fs::path& path) {
  constexpr const char* digits = "0123456789";
  const std::string name = path.filename().string();
  return name.substr(0, name.find_last_not_of(digits, name.find_last_of(digits)) + 1);
}

bool is_own_output(std::string_view text) {
  constexpr std::array beginnings{"Healthy\n",
                                  "Not enough evidence\n",
                                  "Communication hang: ",
                                  "Non-communication hang: ",
                                  "Slow communication: ",
                                  "Slow computation: ",
                                  "Mismatched call: ",
                                  "# How C4D performs",
                                  "{\n  \"synthetic\": true",
                                  "source,destination,ratio"};
  const bool is_drain_list = text.ends_with('\n') && is_host_list(text.substr(0, text.size() - 1));
  return is_drain_list || lowercase(text.substr(0, 14)) == "<!doctype html" ||
         (text.starts_with('{') && text.find("\"faultline-diagnosis\"") != std::string::npos) ||
         std::any_of(beginnings.begin(), beginnings.end(),
                     [&](const char* each) { return text.starts_with(each); });
}

/// Whether a file in a folder of dumps is to be skipped. Telemetry and archives are kept, so that
/// they are refused: a dump that was skipped would count as missing.
bool is_stray(const fs::path& path, const std::set<std::string>& dump_names) {
  constexpr std::array endings{".csv", ".tsv", ".jsonl", ".gz", ".zst"};
  const std::string ending = lowercase(path.extension().string());
  const bool is_log = ending == ".log" || ending == ".out" || ending == ".err";
  return is_log || (!dump_names.contains(before_number(path)) &&
                    std::find(endings.begin(), endings.end(), ending) == endings.end());
}

}  // namespace

std::vector<fs::path> telemetry_files(const std::vector<fs::path>& paths,
                                      const fs::path& host_file) {
  std::error_code absent;
  std::vector<Candidate> candidates;
  for (const fs::path& path : paths) {
    if (!fs::is_directory(path, absent)) {
      candidates.push_back({.path = path, .named = true});
      continue;
    }
    for (fs::path& file : files_in(path)) candidates.push_back({.path = std::move(file)});
  }

  // One look stands for all dumps with similar names, of which there can be tens of thousands.
  std::set<std::string> dump_names;
  std::set<std::pair<std::string, std::string>> dump_patterns;
  for (Candidate& each : candidates) {
    std::pair pattern(before_number(each.path), each.path.extension().string());
    if (dump_patterns.contains(pattern)) continue;
    each.beginning = beginning_of(each.path);
    if (!each.beginning || !looks_like_dump(*each.beginning)) continue;
    each.beginning.reset();
    dump_names.insert(pattern.first);
    dump_patterns.insert(std::move(pattern));
  }

  std::vector<fs::path> files;
  for (Candidate& each : candidates) {
    const bool passed_over =
        each.beginning &&
        (is_own_output(*each.beginning) || fs::equivalent(each.path, host_file, absent) ||
         (!each.named && fs::equivalent(each.path, "/dev/stdout", absent)) ||
         (!each.named && !dump_names.empty() && is_stray(each.path, dump_names)));
    if (!passed_over) files.push_back(std::move(each.path));
  }
  if (files.empty() && !paths.empty()) {
    throw InputError({{paths.front().string()},
                      "",
                      "this is only a list of hosts, or an output of faultline",
                      "name the dumps or the telemetry"});
  }
  return files;
}

}  // namespace faultline::diagnosis
