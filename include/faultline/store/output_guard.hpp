#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace faultline {

/// Keeps a command's outputs off its inputs and off one another. It goes by the identity of files,
/// so links and other spellings of a path do not get past it.
class OutputGuard {
 public:
  explicit OutputGuard(std::vector<std::filesystem::path> inputs = {})
      : inputs_(std::move(inputs)) {}

  /// Throws InputError if `output`, which `option` names, is an input or is claimed already.
  void claim(const std::filesystem::path& output, const std::string& option = "-o");

  /// For a folder in which the writing of `output` replaces and removes files. Throws InputError if
  /// an input is in it, and keeps later outputs out of it.
  void claim_folder(const std::filesystem::path& folder, const std::filesystem::path& output);

 private:
  std::vector<std::filesystem::path> inputs_;
  std::vector<std::filesystem::path> outputs_;
  std::vector<std::filesystem::path> folders_;
};

}  // namespace faultline
