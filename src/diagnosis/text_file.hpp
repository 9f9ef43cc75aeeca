#pragma once

#include <filesystem>
#include <fstream>
#include <optional>
#include <string>

#include "faultline/core/input_error.hpp"

namespace faultline::diagnosis {

inline bool is_pickle(std::string_view bytes) { return bytes.starts_with('\x80'); }

/// Reads a file or a pipe line by line, in constant memory, whatever its line ends.
class TextFile {
 public:
  /// Throws InputError if it cannot be read, or is plainly neither UTF-8 text nor a pickle.
  explicit TextFile(const std::filesystem::path& path);

  /// What has been read ahead: at first, up to a megabyte.
  [[nodiscard]] std::string_view ahead() const { return std::string_view(buffer_).substr(used_); }

  /// Valid until the next call.
  std::optional<std::string_view> next_line();
  std::string_view rest(std::size_t most_bytes);

  void refuse_empty() const;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// The latest line.
  [[nodiscard]] Origin origin() const { return {path_.string(), line_}; }
  [[nodiscard]] InputError error(std::string key, std::string what, std::string remedy) const;

 private:
  bool read_more();
  void refuse_binary() const;

  std::filesystem::path path_;
  std::ifstream stream_;
  std::string buffer_;
  std::size_t used_ = 0;
  std::uint32_t line_ = 0;
  char line_end_ = '\n';
};

}  // namespace faultline::diagnosis
