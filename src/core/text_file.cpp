#include "faultline/core/text_file.hpp"

#include <fmt/format.h>
#include <unicode/ucnv.h>
#include <zlib.h>

#include <array>
#include <cerrno>
#include <system_error>

namespace faultline {

/// Converts a stream to UTF-8. ICU keeps a character that is split between two chunks.
class TextFile::Decoder {
 public:
  explicit Decoder(const char* encoding)
      : from_(ucnv_open(encoding, &status_)), to_(ucnv_open("UTF-8", &status_)) {}

  /// Converts the bytes of `buffer` from `first` on. Returns false if ICU fails.
  bool convert(std::string& buffer, std::size_t first, bool is_last_chunk) {
    const std::string bytes = buffer.substr(first);
    buffer.resize(first + UCNV_GET_MAX_BYTES_FOR_STRING(bytes.size(), 4));
    const char* source = bytes.data();
    char* target = buffer.data() + first;
    ucnv_convertEx(to_.getAlias(), from_.getAlias(), &target, buffer.data() + buffer.size(),
                   &source, source + bytes.size(), pivot_.data(), &pivot_source_, &pivot_target_,
                   pivot_.data() + pivot_.size(), /*reset=*/0, static_cast<UBool>(is_last_chunk),
                   &status_);
    buffer.resize(static_cast<std::size_t>(target - buffer.data()));
    return U_SUCCESS(status_) != 0;
  }

 private:
  UErrorCode status_ = U_ZERO_ERROR;
  icu::LocalUConverterPointer from_;
  icu::LocalUConverterPointer to_;
  std::array<UChar, 4096> pivot_{};
  UChar* pivot_source_ = pivot_.data();
  UChar* pivot_target_ = pivot_.data();
};

TextFile::TextFile(const std::filesystem::path& path, std::size_t chunk_bytes)
    : path_(path), stream_(path, std::ios::binary), chunk_bytes_(chunk_bytes) {
  begin();
}

TextFile::TextFile(const std::filesystem::path& path, Gzip /*unpack*/)
    : path_(path), chunk_bytes_(1 << 20) {
  gzip_.reset(gzopen(path.c_str(), "rb"), gzclose);
  begin();
}

void TextFile::begin() {
  if (!stream_.is_open() && !gzip_) {
    throw error("", "cannot be read: " + std::generic_category().message(errno), "check the path");
  }
  read_chunk();
  UErrorCode status = U_ZERO_ERROR;
  std::int32_t mark_bytes = 0;
  const char* encoding = ucnv_detectUnicodeSignature(
      buffer_.data(), static_cast<std::int32_t>(buffer_.size()), &mark_bytes, &status);
  buffer_.erase(0, static_cast<std::size_t>(mark_bytes));
  if (encoding != nullptr && std::string_view(encoding) != "UTF-8") {
    decoder_ = std::make_unique<Decoder>(encoding);
    decode_from(0);
  }
  if (buffer_.find('\n') == std::string::npos && buffer_.find('\r') < buffer_.size() - 1) {
    line_end_ = '\r';
  }
}

TextFile::~TextFile() = default;

void TextFile::require_text() const {
  if (buffer_.starts_with("\x1f\x8b") || buffer_.starts_with("PK\x03\x04")) {
    throw error("", "the file is compressed, or a workbook", "unpack it, or save it as text");
  }
  if (buffer_.find('\0') != std::string::npos) {
    throw error("", "the file is binary, or UTF-16 with no byte order mark", "save it as UTF-8");
  }
}

void TextFile::decode_from(std::size_t first) {
  if (decoder_ && !decoder_->convert(buffer_, first, at_end_)) {
    throw error("", "the file's encoding cannot be read", "save it as UTF-8");
  }
}

std::size_t TextFile::read_bytes(char* into) {
  if (gzip_) {
    const int count = gzread(gzip_.get(), into, static_cast<unsigned>(chunk_bytes_));
    int status = Z_OK;
    const std::string_view message = gzerror(gzip_.get(), &status);
    if (status == Z_OK) return static_cast<std::size_t>(count);
    throw error("", fmt::format("cannot be read:{}", message.substr(message.rfind(':') + 1)),
                "check that the file is whole");
  }
  stream_.read(into, static_cast<std::streamsize>(chunk_bytes_));
  if (stream_.bad()) {
    throw error("", "cannot be read: " + std::generic_category().message(errno), "check the file");
  }
  return static_cast<std::size_t>(stream_.gcount());
}

bool TextFile::read_chunk() {
  if (at_end_) return false;
  buffer_.erase(0, used_);
  used_ = 0;
  const std::size_t kept = buffer_.size();
  buffer_.resize(kept + chunk_bytes_);
  const std::size_t count = read_bytes(buffer_.data() + kept);
  at_end_ = count < chunk_bytes_;
  buffer_.resize(kept + count);
  decode_from(kept);
  return true;
}

std::optional<std::string_view> TextFile::next_line() {
  constexpr std::size_t longest_line = std::size_t{16} << 20;
  std::size_t length = 0;
  while ((length = ahead().find(line_end_)) == std::string_view::npos && read_chunk()) {
    if (buffer_.size() <= longest_line) continue;
    ++line_;
    throw error("", "the line is longer than 16 MiB", "write one record on each line");
  }
  if (ahead().empty()) return std::nullopt;
  std::string_view line = ahead().substr(0, length);
  used_ = std::min(used_ + line.size() + 1, buffer_.size());
  ++line_;
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

std::string_view TextFile::rest(std::size_t most_bytes, const std::string& remedy) {
  while (ahead().size() <= most_bytes) {
    if (!read_chunk()) return ahead();
  }
  throw error("", fmt::format("is larger than the limit of {} MiB", most_bytes >> 20), remedy);
}

InputError TextFile::error(std::string key, std::string what, std::string remedy) const {
  return InputError({origin(), std::move(key), std::move(what), std::move(remedy)});
}

}  // namespace faultline
