#include "faultline/store/file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <optional>
#include <random>
#include <system_error>
#include <utility>

namespace faultline {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const char* action, const fs::path& path, int code = errno) {
  throw std::system_error(code, std::generic_category(),
                          fmt::format("cannot {} {}", action, path.string()));
}

/// Repeats `transfer`, which is pread or pwrite, until all bytes are through.
template <class Byte, class Transfer>
int transfer_all(int descriptor, std::uint64_t offset, std::span<Byte> bytes, Transfer transfer) {
  while (!bytes.empty()) {
    const ssize_t moved =
        transfer(descriptor, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (moved < 0 && errno == EINTR) continue;
    if (moved <= 0) return moved == 0 ? ENODATA : errno;
    bytes = bytes.subspan(static_cast<std::size_t>(moved));
    offset += static_cast<std::uint64_t>(moved);
  }
  return 0;
}

/// Makes a rename in it last. Some file systems cannot, and the file is whole either way.
void sync_folder(const fs::path& folder) {
  const int descriptor = ::open(folder.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return;
  ::fsync(descriptor);
  ::close(descriptor);
}

int open_descriptor(const fs::path& path, int flags) {
  return ::open(path.c_str(), flags | O_CLOEXEC, 0666);
}

/// NFS widens a buffered write to whole pages, and so would overwrite a neighbour's bytes with
/// stale ones. It does not widen a synchronous write.
int flags_for(File::Writers writers) { return writers == File::Writers::many ? O_DSYNC : 0; }

using Identity = std::pair<dev_t, ino_t>;

std::optional<Identity> identity_of(const fs::path& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return Identity{status.st_dev, status.st_ino};
}

FileStamp stamp_from(const struct stat& status) {
  return {static_cast<std::uint64_t>(status.st_size),
          status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec};
}

}  // namespace

FileStamp FileStamp::of(const fs::path& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 ? stamp_from(status) : FileStamp{};
}

bool is_same_file(const fs::path& one, const fs::path& other) {
  const std::optional<Identity> identity = identity_of(one);
  return identity && identity == identity_of(other);
}

fs::path target_of(fs::path path) {
  constexpr int most_links = 40;
  for (int links = 0; links < most_links; ++links) {
    std::error_code no_link;
    const fs::path next = fs::read_symlink(path, no_link);
    if (no_link) break;
    path = path.parent_path() / next;
  }
  return path;
}

fs::path folder_of(const fs::path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

File::File(fs::path path, int descriptor, const char* action)
    : path_(std::move(path)), descriptor_(descriptor) {
  if (descriptor_ < 0) fail(action, path_);
}

File File::create(const fs::path& path, Writers writers) {
  return {path, open_descriptor(path, O_WRONLY | O_CREAT | O_EXCL | flags_for(writers)), "create"};
}

File File::create(const fs::path& path, fs::path name) {
  return {std::move(name), open_descriptor(path, O_RDWR | O_CREAT | O_EXCL), "create"};
}

File File::open(const fs::path& path) { return {path, open_descriptor(path, O_RDONLY), "open"}; }

File File::open_to_write(const fs::path& path, Writers writers) {
  return {path, open_descriptor(path, O_WRONLY | flags_for(writers)), "write"};
}

File File::open_or_create(const fs::path& path) {
  return {path, open_descriptor(path, O_RDWR | O_CREAT), "create"};
}

File File::duplicate(int descriptor, fs::path name) {
  return {std::move(name), ::fcntl(descriptor, F_DUPFD_CLOEXEC, 0), "write"};
}

File::File(File&& other) noexcept
    : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(path_, other.path_);
  std::swap(descriptor_, other.descriptor_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void File::write_at(std::uint64_t offset, std::span<const std::byte> bytes) {
  if (const int code = transfer_all(descriptor_, offset, bytes, ::pwrite))
    fail("write", path_, code);
}

void File::read_at(std::uint64_t offset, std::span<std::byte> bytes) const {
  if (const int code = transfer_all(descriptor_, offset, bytes, ::pread)) fail("read", path_, code);
}

FileStamp File::stamp() const {
  struct stat status {};
  if (::fstat(descriptor_, &status) != 0) fail("read", path_);
  return stamp_from(status);
}

void File::finish() {
  if (::fsync(descriptor_) != 0 && errno != EINVAL) fail("write", path_);
  // With many writers, NFS may have cached a page whose other part it never read.
  if ((::fcntl(descriptor_, F_GETFL) & O_DSYNC) != 0) {
    ::posix_fadvise(descriptor_, 0, 0, POSIX_FADV_DONTNEED);
  }
  if (::close(std::exchange(descriptor_, -1)) != 0) fail("write", path_);
}

void File::sync() { std::exchange(*this, duplicate(descriptor_, path_)).finish(); }

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the file, if not this object
File::Lock File::try_lock() {
  if (::flock(descriptor_, LOCK_EX | LOCK_NB) != 0) {
    return errno == EWOULDBLOCK || errno == EINTR ? Lock::busy : Lock::unsupported;
  }
  struct stat status {};
  return ::fstat(descriptor_, &status) == 0 && status.st_nlink > 0 ? Lock::held : Lock::busy;
}

void write_new_file(const fs::path& path, std::string_view bytes) {
  File file = File::create(path);
  file.write_at(0, std::as_bytes(std::span(bytes)));
  file.finish();
}

std::string unique_token() {
  std::random_device entropy;
  return fmt::format("{:06x}{:06x}", entropy() >> 8, entropy() >> 8);
}

Draft::~Draft() {
  std::error_code ignored;
  fs::remove(path_, ignored);
}

bool Draft::publish(const fs::path& final_path, bool replace) {
  // NFS can report a link or a rename that worked as failed, if it had to send the request again.
  const std::optional<Identity> own = identity_of(path_);
  const auto is_in_place = [&] { return own && own == identity_of(final_path); };
  // Unlike a rename, a link never replaces a file, also on NFS. Not all file systems have links.
  if (replace || (::link(path_.c_str(), final_path.c_str()) != 0 && !is_in_place())) {
    if (!replace && fs::exists(final_path)) return false;
    const int code = ::rename(path_.c_str(), final_path.c_str()) == 0 ? 0 : errno;
    if (code != 0 && !is_in_place()) fail("write", final_path, code);
  }
  sync_folder(folder_of(final_path));
  return true;
}

}  // namespace faultline
