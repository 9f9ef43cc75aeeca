#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <memory>

#include "faultline/core/version.hpp"
#include "faultline/store/result_file.hpp"
#include "faultline/store/study_file.hpp"
#include "store/hdf5.hpp"
#include "store/stored_scenario.hpp"

namespace faultline {
namespace {

namespace fs = std::filesystem;

InputError refusal(const fs::path& path, const std::string& what, const std::string& remedy) {
  return InputError({{path.string()}, "", what, remedy});
}

InputError foreign(const fs::path& path) {
  return refusal(path, "is not a Faultline result", "name a file that faultline run wrote");
}

void check_signature(const fs::path& path) {
  if (!std::ifstream(path)) {
    throw refusal(path, "cannot be read: " + std::generic_category().message(errno),
                  "check the path");
  }
  if (!is_hdf5(path)) throw foreign(path);
  if (is_study(path)) {
    throw refusal(path, "is the result of a study, and not of one run",
                  "name a file that faultline run wrote");
  }
}

bool is_ours(const hdf5::Group& file) {
  try {
    return file.text("format") == "faultline";
  } catch (const std::runtime_error&) {
    return false;
  }
}

/// Calls `read` with the open file, and puts whatever goes wrong in the user's terms.
template <class Read>
auto reading(const fs::path& path, Read read) {
  check_signature(path);
  try {
    hdf5::Group file = hdf5::Group::open_file(path);
    if (!file.has_attribute("format") || !is_ours(file)) throw foreign(path);
    check_format_version(path, file.integer("format_version"));
    return read(std::move(file));
  } catch (const InputError&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw refusal(path, fmt::format("is truncated or damaged ({})", error.what()),
                  "copy it again, or repeat the run");
  }
}

}  // namespace

bool is_hdf5(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return false;  // reading a pipe would use it up
  std::string start(4, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return start == "\x89HDF";
}

void check_format_version(const fs::path& path, std::int64_t found) {
  if (found <= format_version) return;
  throw refusal(path,
                fmt::format("has the newer format version {}, and Faultline {} reads up to {}",
                            found, version(), format_version),
                "upgrade Faultline");
}

SavedRun read_saved_run(const fs::path& path) {
  return reading(path, [](const hdf5::Group& file) {
    return SavedRun::from_bytes(file.dataset("state/run").read_bytes());
  });
}

TimeGrid read_availability_grid(const fs::path& path, std::size_t size) {
  return reading(path, [&](const hdf5::Group& file) {
    std::vector<double> times(size);
    file.dataset("curves/availability_time").read_at(0, times);
    return TimeGrid(std::move(times));
  });
}

double read_work(const fs::path& path) {
  return reading(
      path, [](const hdf5::Group& file) { return file.dataset("summary/work").read_number(); });
}

RowReader read_rows(const fs::path& path, const std::vector<std::string>& columns) {
  return reading(path, [&](const hdf5::Group& file) -> RowReader {
    // An open dataset keeps its file open.
    const auto datasets = std::make_shared<std::vector<hdf5::Dataset>>();
    for (const std::string& name : columns) {
      if (datasets->size() >= usual_sample_columns && !file.has("samples/" + name)) break;
      datasets->push_back(file.dataset("samples/" + name));
    }
    const auto first = static_cast<std::uint64_t>(file.integer("first_trajectory"));
    return [datasets, first, width = columns.size()](Range range, std::span<double> rows) {
      std::ranges::fill(rows, undefined);
      std::vector<double> values(range.size());
      for (std::size_t column = 0; column < datasets->size(); ++column) {
        (*datasets)[column].read_at(range.first - first, values);
        for (std::size_t row = 0; row < values.size(); ++row) {
          rows[row * width + column] = values[row];
        }
      }
    };
  });
}

StoredSummary read_stored_summary(const fs::path& path) {
  return reading(path, [](const hdf5::Group& file) {
    std::string scenario = migrated_scenario(file.dataset("scenario").read_text());
    if (scenario.find("\ntrace = ") != std::string::npos) {  // only the state has a trace's jobs
      scenario = SavedRun::from_bytes(file.dataset("state/run").read_bytes()).scenario;
    }
    return StoredSummary{std::move(scenario),
                         summary_from_json(file.dataset("summary/json").read_text()),
                         {static_cast<int>(file.integer("ranks")),
                          static_cast<int>(file.integer("threads")), file.real("wall_time")},
                         static_cast<int>(file.integer("sampler_version"))};
  });
}

}  // namespace faultline
