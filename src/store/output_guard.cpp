#include "faultline/store/output_guard.hpp"

#include <fmt/format.h>

#include "faultline/core/input_error.hpp"
#include "faultline/store/file.hpp"

namespace faultline {
namespace {

namespace fs = std::filesystem;

bool is_in(const fs::path& folder, const fs::path& file) {
  return is_same_file(folder_of(file), folder) || is_same_file(folder_of(target_of(file)), folder);
}

/// A file that does not exist yet is known by its folder and its name.
bool is_same_place(const fs::path& one, const fs::path& other) {
  return is_same_file(one, other) || (target_of(one).filename() == target_of(other).filename() &&
                                      is_in(folder_of(target_of(one)), target_of(other)));
}

InputError clash(const fs::path& output, const std::string& what, const std::string& option) {
  return InputError({{output.string()}, "", what, "choose another with " + option});
}

}  // namespace

void OutputGuard::claim(const fs::path& output, const std::string& option) {
  for (const fs::path& input : inputs_) {
    if (is_same_file(output, input))
      throw clash(output, "the output is also an input, " + input.string(), option);
  }
  for (const fs::path& other : outputs_) {
    if (is_same_place(output, other))
      throw clash(output, "the output is also another output, " + other.string(), option);
  }
  for (const fs::path& folder : folders_) {
    if (is_in(folder, output))
      throw clash(output, "the output is in another's working folder, " + folder.string(), option);
  }
  outputs_.push_back(output);
}

void OutputGuard::claim_folder(const fs::path& folder, const fs::path& output) {
  for (const fs::path& input : inputs_) {
    if (!is_same_file(folder, input) && !is_in(folder, input)) continue;
    throw clash(output,
                fmt::format("the output's working folder {} would take in an input, {}",
                            folder.string(), input.string()),
                "-o, or move the input");
  }
  folders_.push_back(folder);
}

}  // namespace faultline
