#pragma once

#include <filesystem>
#include <fstream>
#include <memory>
#include <optional>
#include <string>

#include "faultline/core/input_error.hpp"

struct gzFile_s;  // NOLINT(readability-identifier-naming): zlib names it

namespace faultline {

/// Reads a file or a pipe in constant memory, as UTF-8. A byte order mark is dropped, and the
/// encoding that it names is converted. A file without one is passed on byte for byte.
class TextFile {
 public:
  /// Reads the first chunk. Throws InputError if the file cannot be read.
  explicit TextFile(const std::filesystem::path& path, std::size_t chunk_bytes = 1 << 20);

  /// Does the same, but also unpacks the file as it goes, if gzip has packed it.
  enum class Gzip { unpack };
  TextFile(const std::filesystem::path& path, Gzip /*unpack*/);
  ~TextFile();

  /// The text that is buffered but not yet consumed. Callers tell a file's format from it.
  [[nodiscard]] std::string_view ahead() const { return std::string_view(buffer_).substr(used_); }

  /// Throws InputError if the file begins like an archive or other binary data.
  void require_text() const;

  /// The next line without its LF, CRLF or CR. The view is valid until the next call.
  std::optional<std::string_view> next_line();

  /// All the remaining text. Throws InputError, with `remedy`, if it exceeds `most_bytes`.
  std::string_view rest(std::size_t most_bytes, const std::string& remedy);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// The file and the number of the line last read.
  [[nodiscard]] Origin origin() const { return {path_.string(), line_}; }
  [[nodiscard]] InputError error(std::string key, std::string what, std::string remedy) const;

 private:
  class Decoder;

  void begin();
  std::size_t read_bytes(char* into);
  bool read_chunk();
  void decode_from(std::size_t first);

  std::filesystem::path path_;
  std::ifstream stream_;
  std::shared_ptr<gzFile_s> gzip_;  // replaces the stream, if it is set
  bool at_end_ = false;
  std::size_t chunk_bytes_;
  std::unique_ptr<Decoder> decoder_;  // null for UTF-8, which needs no conversion
  std::string buffer_;
  std::size_t used_ = 0;
  std::uint32_t line_ = 0;
  char line_end_ = '\n';
};

}  // namespace faultline
