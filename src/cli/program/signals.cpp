#include "cli/program/signals.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <string_view>

namespace faultline::cli {
namespace {

std::atomic<bool> signalled = false;  // a handler can reach nothing but a global
static_assert(std::atomic<bool>::is_always_lock_free);

}  // namespace

void catch_stop_signals(const std::function<void()>& start_up) {
  sigset_t held;
  sigemptyset(&held);
  sigaddset(&held, SIGUSR1);
  pthread_sigmask(SIG_BLOCK, &held, nullptr);
  start_up();
  struct sigaction action {};
  action.sa_handler = [](int /*number*/) { signalled = true; };
  action.sa_flags = SA_RESTART;
  for (const int number : {SIGTERM, SIGINT, SIGUSR1}) sigaction(number, &action, nullptr);
  pthread_sigmask(SIG_UNBLOCK, &held, nullptr);
}

bool stop_was_signalled() { return signalled; }

void keep_exit_status_under_hydra() {
  const char* number = std::getenv("PMI_RANK");
  const bool first_under_hydra = std::getenv("MPI_LOCALRANKID") != nullptr && number != nullptr &&
                                 number == std::string_view("0");
  const pid_t rank = getpid();
  if (!signalled || !first_under_hydra || fork() != 0) return;
  constexpr timespec moment{0, 50'000'000};
  while (getppid() == rank) nanosleep(&moment, nullptr);
  if (write(STDERR_FILENO, "\n", 1) == 1) nanosleep(&moment, nullptr);
  _exit(0);
}

}  // namespace faultline::cli
