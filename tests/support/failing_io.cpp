// Preloaded into the program by tests, to stand in for a full disk and a poor file system.
//
//   FAIL_WRITES_FROM=N  the Nth write or sync and all later ones fail with ENOSPC
//   FAIL_WRITE=N        only the Nth fails
//   KILL_AT_WRITE=N     the process is killed in place of the Nth write, sync, link or rename
//   LOSE_FILE=N         writes to the Nth file that is written seem to work, but are lost. The next
//                       close of a descriptor that wrote says so, once, with EDQUOT.
//   LOSS_AT_SYNC=1      the next sync through the descriptor or a duplicate says so, and no close
//   LOSE_STDOUT=1       closing standard output, or a duplicate of it, fails with EDQUOT
//   NO_LOCKS=1          flock and link are not supported
//   NO_SHARED_FOLDER=1  no file in a .resume folder can be opened
//   LIKE_NFS=1          link and rename work but report failure, and a folder cannot be removed
//                       while a removed file of it is open

#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include <fcntl.h>

namespace {

long setting(const char* name) {
  const char* text = std::getenv(name);
  return text == nullptr ? 0 : std::strtol(text, nullptr, 10);
}

int fail_with(int code) {
  errno = code;
  return -1;
}

bool disk_is_full() {
  static std::atomic<long> calls = 0;
  const long call = ++calls;
  if (call == setting("KILL_AT_WRITE")) std::raise(SIGKILL);
  return call == setting("FAIL_WRITE") ||
         (setting("FAIL_WRITES_FROM") > 0 && call >= setting("FAIL_WRITES_FROM"));
}

ino_t inode_of(int file) {
  struct stat status {};
  return fstat(file, &status) == 0 ? status.st_ino : 0;
}

/// A file's offset tells what happened to it. The program writes at positions and never moves the
/// offset, and duplicates share it, as they share the kernel's record of errors.
enum Fate : off_t { unwritten = 0, kept, lost, reported };

Fate fate_of(int file) { return static_cast<Fate>(lseek(file, 0, SEEK_CUR)); }

std::atomic<ino_t> lost_inode = 0;

bool loses_write(int file) {
  static std::atomic<long> files = 0;
  if (setting("LOSE_FILE") == 0) return false;
  if (fate_of(file) == unwritten) {
    const bool chosen = ++files == setting("LOSE_FILE");
    if (chosen) lost_inode = inode_of(file);
    lseek(file, chosen ? lost : kept, SEEK_SET);
  }
  return fate_of(file) == lost;
}

bool reports_loss(int file, bool is_sync) {
  if (lost_inode == 0 || is_sync != (setting("LOSS_AT_SYNC") != 0)) return false;
  if (inode_of(file) != lost_inode || fate_of(file) != lost) return false;
  lseek(file, reported, SEEK_SET);
  return true;
}

int as_nfs_reports(int answer, int code) {
  return answer == 0 && setting("LIKE_NFS") != 0 ? fail_with(code) : answer;
}

std::atomic<int> locked_file = -1;

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved
extern "C" {

ssize_t pwrite(int file, const void* bytes, size_t size, off_t offset) {
  if (disk_is_full()) return fail_with(ENOSPC);
  if (!loses_write(file)) return syscall(SYS_pwrite64, file, bytes, size, offset);
  // The file grows all the same, and reads back as zeros.
  errno = posix_fallocate(file, offset, static_cast<off_t>(size));
  return errno == 0 ? static_cast<ssize_t>(size) : -1;
}

ssize_t pwrite64(int file, const void* bytes, size_t size, off_t offset) {
  return pwrite(file, bytes, size, offset);
}

int open(const char* path, int flags, ...) {
  if (setting("NO_SHARED_FOLDER") != 0 && std::strstr(path, ".resume/") != nullptr) {
    return fail_with(ENOENT);
  }
  std::va_list more;
  va_start(more, flags);
  const bool creates = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
  const mode_t mode = creates ? va_arg(more, mode_t) : 0;
  va_end(more);
  return openat(AT_FDCWD, path, flags, mode);
}

// Nothing here cuts the power, so a real sync would only slow the tests.
int fsync(int file) {
  if (disk_is_full()) return fail_with(ENOSPC);
  return reports_loss(file, true) ? fail_with(EDQUOT) : 0;
}

int close(int file) {
  const bool fails = reports_loss(file, false) ||
                     (setting("LOSE_STDOUT") != 0 && inode_of(file) == inode_of(STDOUT_FILENO));
  if (file == locked_file) locked_file = -1;
  const auto answer = static_cast<int>(syscall(SYS_close, file));
  return fails ? fail_with(EDQUOT) : answer;
}

int rename(const char* from, const char* to) noexcept {
  if (disk_is_full()) return fail_with(ENOSPC);
  return as_nfs_reports(renameat(AT_FDCWD, from, AT_FDCWD, to), ENOENT);
}

int link(const char* from, const char* to) noexcept {
  if (setting("NO_LOCKS") != 0) return fail_with(EPERM);
  if (disk_is_full()) return fail_with(ENOSPC);
  return as_nfs_reports(linkat(AT_FDCWD, from, AT_FDCWD, to, 0), EEXIST);
}

int remove(const char* path) noexcept {
  if (unlink(path) == 0) return 0;
  if (errno != EISDIR) return -1;
  return setting("LIKE_NFS") != 0 && locked_file >= 0 ? fail_with(ENOTEMPTY) : rmdir(path);
}

int flock(int file, int operation) noexcept {
  if (setting("NO_LOCKS") != 0) return fail_with(ENOLCK);
  locked_file = file;
  return static_cast<int>(syscall(SYS_flock, file, operation));
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
