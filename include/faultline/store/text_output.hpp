#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "faultline/core/input_error.hpp"
#include "faultline/store/file.hpp"
#include "faultline/store/output_guard.hpp"

namespace faultline {

/// A text file that appears whole or not at all. What would keep it from that is found up front.
class TextOutput {
 public:
  /// Throws InputError if `path`, which `option` names, cannot or must not be written.
  TextOutput(std::filesystem::path path, OutputGuard& guard, std::string option = "-o");

  /// Throws InputError if the file exists.
  void refuse_existing() const;

  void append(std::string_view text);

  /// Puts the text on disk, still under another name. With several outputs, finish all before
  /// publishing any, so that a failure leaves the earlier set.
  void finish();

  /// False, with nothing changed, if the file exists and is not to be replaced.
  [[nodiscard]] bool try_publish(bool replace);

  /// Throws InputError in that case.
  void publish(bool replace);

 private:
  [[nodiscard]] InputError refusal(const std::string& what, const std::string& other_way) const;

  std::filesystem::path path_;
  std::filesystem::path target_;  // the same, with symbolic links followed
  std::string option_;
  Draft draft_;
  std::optional<File> file_;  // from the first text on, so that a kill before leaves no draft
  std::uint64_t size_ = 0;
};

}  // namespace faultline
