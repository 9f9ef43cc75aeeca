// Preloaded into the program by tests, to stand in for a full disk and a poor file system.
//
//   FAIL_WRITES_FROM=N  the Nth write or sync and all later ones fail with ENOSPC
//   KILL_AT_WRITE=N     the process is killed in place of the Nth write, sync, link or rename
//   NO_LOCKS=1          flock and link are not supported

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>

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
  return setting("FAIL_WRITES_FROM") > 0 && call >= setting("FAIL_WRITES_FROM");
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved
extern "C" {

ssize_t pwrite(int file, const void* bytes, size_t size, off_t offset) {
  return disk_is_full() ? fail_with(ENOSPC) : syscall(SYS_pwrite64, file, bytes, size, offset);
}

ssize_t pwrite64(int file, const void* bytes, size_t size, off_t offset) {
  return pwrite(file, bytes, size, offset);
}

int fsync(int file) {
  return disk_is_full() ? fail_with(ENOSPC) : static_cast<int>(syscall(SYS_fsync, file));
}

int rename(const char* from, const char* to) noexcept {
  return disk_is_full() ? fail_with(ENOSPC) : renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int link(const char* from, const char* to) noexcept {
  if (setting("NO_LOCKS") != 0) return fail_with(EPERM);
  return disk_is_full() ? fail_with(ENOSPC) : linkat(AT_FDCWD, from, AT_FDCWD, to, 0);
}

int flock(int file, int operation) noexcept {
  if (setting("NO_LOCKS") != 0) return fail_with(ENOLCK);
  return static_cast<int>(syscall(SYS_flock, file, operation));
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
