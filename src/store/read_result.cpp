#include <fmt/core.h>

#include <cerrno>
#include <fstream>

#include "faultline/core/version.hpp"
#include "faultline/store/result_file.hpp"
#include "store/hdf5.hpp"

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
  std::ifstream stream(path, std::ios::binary);
  if (!stream) {
    throw refusal(path, "cannot be read: " + std::generic_category().message(errno),
                  "check the path");
  }
  std::string start(4, '\0');
  stream.read(start.data(), static_cast<std::streamsize>(start.size()));
  if (start != "\x89HDF") throw foreign(path);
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
    if (const std::int64_t found = file.integer("format_version"); found > format_version) {
      throw refusal(path,
                    fmt::format("has the newer format version {}, and Faultline {} reads up to {}",
                                found, version(), format_version),
                    "upgrade Faultline");
    }
    return read(std::move(file));
  } catch (const InputError&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw refusal(path, fmt::format("is truncated or damaged ({})", error.what()),
                  "copy it again, or repeat the run");
  }
}

}  // namespace

StoredSummary read_summary(const fs::path& path) {
  return reading(path, [](const hdf5::Group& file) {
    const std::string json = file.dataset("summary/json").read_text();
    return StoredSummary{file.dataset("scenario").read_text(),
                         json,
                         summary_from_json(json),
                         {static_cast<int>(file.integer("ranks")),
                          static_cast<int>(file.integer("threads")), file.real("wall_time")}};
  });
}

}  // namespace faultline
