#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace faultline {

/// Tells whether a file is still the one that it was. All zero for one that does not exist.
struct FileStamp {
  std::uint64_t size = 0;
  std::int64_t modified = 0;  // in nanoseconds

  static FileStamp of(const std::filesystem::path& path);
  bool operator==(const FileStamp&) const = default;
};

/// Whether both exist and are one file, by device and inode.
bool is_same_file(const std::filesystem::path& one, const std::filesystem::path& other);

/// Where writing to `path` leads: a symbolic link is written through, not replaced.
std::filesystem::path target_of(std::filesystem::path path);

/// The path's parent, which is "." for a bare name.
std::filesystem::path folder_of(const std::filesystem::path& path);

/// An open file. Every failure throws a std::system_error that names it.
class File {
 public:
  /// With `many`, processes on several nodes write to different parts of the file.
  enum class Writers { one, many };

  /// The file must not exist yet.
  static File create(const std::filesystem::path& path, Writers writers = Writers::one);

  /// The same, for a draft whose errors are to give the `name` that the user knows.
  static File create(const std::filesystem::path& path, std::filesystem::path name);
  static File open(const std::filesystem::path& path);
  static File open_to_write(const std::filesystem::path& path, Writers writers);
  static File open_or_create(const std::filesystem::path& path);

  /// Shares the open file of `descriptor`, and so also the errors of its writes.
  static File duplicate(int descriptor, std::filesystem::path name);

  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  void write_at(std::uint64_t offset, std::span<const std::byte> bytes);
  void read_at(std::uint64_t offset, std::span<std::byte> bytes) const;
  [[nodiscard]] FileStamp stamp() const;

  /// Closes it, and returns once what was written would survive a power cut. Every file that was
  /// written must end so: NFS, Lustre and quotas may report a lost write only now, and only here.
  void finish();

  /// Makes the writes as safe as finish() does, but the file stays open.
  void sync();

  enum class Lock { held, busy, unsupported };

  /// An exclusive lock, until the file is closed. A file that has been removed counts as busy.
  Lock try_lock();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  File(std::filesystem::path path, int descriptor, const char* action);

  std::filesystem::path path_;
  int descriptor_;
};

/// Creates, fills and finishes a file.
void write_new_file(const std::filesystem::path& path, std::string_view bytes);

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

  /// Its writer must have finished it. False, with nothing changed, if `final_path` exists and is
  /// not to be replaced.
  bool publish(const std::filesystem::path& final_path, bool replace);

 private:
  std::filesystem::path path_;
};

}  // namespace faultline
