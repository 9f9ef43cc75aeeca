#include "diagnosis/text_file.hpp"

#include <cerrno>
#include <system_error>

#include "faultline/core/text.hpp"

namespace faultline::diagnosis {
namespace {

constexpr std::size_t chunk_bytes = std::size_t{1} << 20;
constexpr std::size_t longest_line = 16 * chunk_bytes;

}  // namespace

TextFile::TextFile(const std::filesystem::path& path)
    : path_(path), stream_(path, std::ios::binary) {
  if (!stream_) {
    throw error("", "cannot be read: " + std::generic_category().message(errno), "check its name");
  }
  read_more();
  refuse_binary();
  if (buffer_.starts_with("\xef\xbb\xbf")) used_ = 3;
  if (buffer_.find('\n') == std::string::npos && buffer_.find('\r') != std::string::npos) {
    line_end_ = '\r';
  }
}

void TextFile::refuse_binary() const {
  if (is_pickle(buffer_)) return;
  if (buffer_.starts_with("\xff\xfe") || buffer_.starts_with("\xfe\xff")) {
    throw error("", "the file is UTF-16", "save it as UTF-8");
  }
  if (buffer_.starts_with("\x1f\x8b") || buffer_.starts_with("PK\x03\x04")) {
    throw error("", "the file is compressed, or a workbook", "unpack it, or save it as CSV");
  }
  if (buffer_.find('\0') != std::string::npos) {
    throw error("", "the file is not UTF-8 text", "give CSV, JSON Lines or dumps");
  }
}

void TextFile::refuse_empty() const {
  if (!trimmed(ahead()).empty()) return;
  throw error("", "the file is empty", "remove it; if it is a dump, its lack is evidence");
}

bool TextFile::read_more() {
  if (stream_.eof()) return false;
  buffer_.erase(0, used_);
  used_ = 0;
  const std::size_t kept = buffer_.size();
  buffer_.resize(kept + chunk_bytes);
  stream_.read(buffer_.data() + kept, chunk_bytes);
  if (stream_.bad()) throw error("", "cannot be read to its end", "check the file");
  buffer_.resize(kept + static_cast<std::size_t>(stream_.gcount()));
  return buffer_.size() > kept;
}

std::optional<std::string_view> TextFile::next_line() {
  std::size_t length = 0;
  while ((length = ahead().find(line_end_)) == std::string_view::npos && read_more()) {
    if (buffer_.size() <= longest_line) continue;
    ++line_;
    throw error("", "the line is longer than 16 MB", "write one record on each line");
  }
  if (ahead().empty()) return std::nullopt;
  const std::string_view line = ahead().substr(0, length);
  used_ = std::min(used_ + line.size() + 1, buffer_.size());
  ++line_;
  return line;
}

std::string_view TextFile::rest(std::size_t most_bytes) {
  while (read_more()) {
    if (buffer_.size() <= most_bytes) continue;
    throw error("", "the file is larger than " + std::to_string(most_bytes >> 20) + " MB",
                "dump it with a smaller TORCH_FR_BUFFER_SIZE");
  }
  return ahead();
}

InputError TextFile::error(std::string key, std::string what, std::string remedy) const {
  return InputError({origin(), std::move(key), std::move(what), std::move(remedy)});
}

}  // namespace faultline::diagnosis
