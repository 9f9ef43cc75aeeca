#include "faultline/store/output.hpp"

#include <fmt/core.h>

#include <system_error>

#include "faultline/core/text.hpp"

namespace faultline {
namespace {

namespace fs = std::filesystem;

/// A symbolic link is written through, not replaced.
fs::path target_of(fs::path output) {
  constexpr int most_links = 40;
  for (int links = 0; links < most_links && fs::is_symlink(output); ++links) {
    output = output.parent_path() / fs::read_symlink(output);
  }
  return output;
}

fs::path beside(const fs::path& target, const char* extension) {
  return fmt::format("{}.{}{}", target.string(), unique_token(), extension);
}

}  // namespace

void check_output(const fs::path& output, bool replace) {
  const auto refuse = [&](const std::string& what, const std::string& remedy) {
    return InputError({{output.string()}, "", what, remedy});
  };
  try {
    if (!output.has_filename() || (fs::exists(output) && !fs::is_regular_file(output))) {
      throw refuse("the output is not a regular file", "name one with -o, as in -o result.h5");
    }
    if (lowercase(output.extension().string()) == ".toml") {
      throw refuse("the output is named like a scenario", "name it as in -o result.h5");
    }
    if (!replace && fs::exists(output)) {
      throw refuse("the output exists", "choose another with -o, or replace it with --force");
    }
    const Draft trial(beside(target_of(output), ".draft"));
    File::create(trial.path());
  } catch (const std::system_error& error) {
    throw refuse("the output cannot be written: " + error.code().message(),
                 "create its folder, or choose another with -o");
  }
}

void publish_result(const fs::path& output, bool replace, const ResultContent& content) {
  const fs::path target = target_of(output);
  Draft draft(beside(target, ".draft"));
  try {
    write_result(draft.path(), content);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("cannot write {}: {}", output.string(), error.what()));
  }
  if (draft.publish(target, replace)) return;
  const fs::path other = beside(target, ".h5");
  draft.publish(other, false);
  throw std::runtime_error(fmt::format("{} appeared during the run, so this result is in {}",
                                       output.string(), other.string()));
}

}  // namespace faultline
