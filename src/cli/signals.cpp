#include "cli/signals.hpp"

#include <array>
#include <atomic>
#include <csignal>

namespace faultline::cli {
namespace {

std::atomic<bool> signalled = false;  // a handler can reach nothing but a global
static_assert(std::atomic<bool>::is_always_lock_free);

}  // namespace

void catch_stop_signals(const std::function<void()>& start_mpi) {
  constexpr std::array stop_signals{SIGTERM, SIGINT, SIGUSR1};
  sigset_t held;
  sigemptyset(&held);
  for (const int number : stop_signals) sigaddset(&held, number);
  pthread_sigmask(SIG_BLOCK, &held, nullptr);
  start_mpi();
  struct sigaction action {};
  action.sa_handler = [](int /*number*/) { signalled = true; };
  action.sa_flags = SA_RESTART;
  for (const int number : stop_signals) sigaction(number, &action, nullptr);
  pthread_sigmask(SIG_UNBLOCK, &held, nullptr);
}

bool stop_was_signalled() { return signalled; }

}  // namespace faultline::cli
