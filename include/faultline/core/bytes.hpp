#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace faultline {

static_assert(std::endian::native == std::endian::little, "stored bytes are little-endian");

template <class T>
concept Plain = std::is_trivially_copyable_v<T>;

/// Packs plain values for another rank or for the disk. Types must have no padding.
class ByteWriter {
 public:
  template <Plain T>
  void put(const T& value) {
    append(&value, sizeof value);
  }

  template <Plain T>
  void put_all(std::span<const T> values) {
    put<std::uint64_t>(values.size());
    append(values.data(), values.size_bytes());
  }

  void put_text(std::string_view text) { put_all<char>(text); }

  [[nodiscard]] std::string take() { return std::move(bytes_); }

 private:
  void append(const void* data, std::size_t size) {
    if (size > 0) bytes_.append(static_cast<const char*>(data), size);
  }

  std::string bytes_;
};

/// Unpacks what a ByteWriter packed. Throws rather than read past the end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  template <Plain T>
  T get() {
    T value{};
    std::memcpy(&value, next(1, sizeof value).data(), sizeof value);
    return value;
  }

  template <Plain T>
  std::vector<T> get_all() {
    const std::string_view bytes = next(get<std::uint64_t>(), sizeof(T));
    std::vector<T> values(bytes.size() / sizeof(T));
    if (!bytes.empty()) std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
  }

  std::string_view get_text() { return next(get<std::uint64_t>(), 1); }

  [[nodiscard]] bool at_end() const { return rest_.empty(); }

 private:
  std::string_view next(std::uint64_t count, std::size_t each) {
    if (count > rest_.size() / each) throw std::runtime_error("the data end too early");
    const std::string_view bytes = rest_.substr(0, count * each);
    rest_.remove_prefix(bytes.size());
    return bytes;
  }

  std::string_view rest_;
};

}  // namespace faultline
