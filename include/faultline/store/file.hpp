#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

namespace faultline {

/// Tells whether a file is still the one that it was. All zero for one that does not exist.
struct FileStamp {
  std::uint64_t size = 0;
  std::int64_t modified = 0;  // in nanoseconds

  static FileStamp of(const std::filesystem::path& path);
  bool operator==(const FileStamp&) const = default;
};

/// An open file. Every failure throws a std::system_error that names it.
class File {
 public:
  /// It must not exist yet.
  static File create(const std::filesystem::path& path);
  static File open(const std::filesystem::path& path);
  static File open_or_create(const std::filesystem::path& path);

  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  void write_at(std::uint64_t offset, std::span<const std::byte> bytes);
  void read_at(std::uint64_t offset, std::span<std::byte> bytes) const;
  [[nodiscard]] FileStamp stamp() const;

  /// Returns once what was written would survive a power cut.
  void sync();

  enum class Lock { held, busy, unsupported };

  /// An exclusive lock, until the file is closed. A file that has been removed counts as busy.
  Lock try_lock();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  File(std::filesystem::path path, int flags, const char* action);

  std::filesystem::path path_;
  int descriptor_;
};

/// Twelve hex digits that no other process will choose.
std::string unique_token();

/// A file that is written under another name and appears under its own only when it is whole.
class Draft {
 public:
  explicit Draft(std::filesystem::path path) : path_(std::move(path)) {}
  ~Draft();
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// False, with nothing changed, if `final_path` exists and is not to be replaced.
  bool publish(const std::filesystem::path& final_path, bool replace);

 private:
  std::filesystem::path path_;
};

}  // namespace faultline
