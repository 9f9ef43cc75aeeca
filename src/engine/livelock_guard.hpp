#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace faultline {

/// Catches a fault that comes back for ever while no time passes.
class LivelockGuard {
 public:
  /// `remedy` is for the message.
  void check(double now, const char* remedy) {
    constexpr std::uint32_t most_repeats = 1'000'000;
    repeats_ = now == latest_ ? repeats_ + 1 : 0;
    latest_ = now;
    if (repeats_ < most_repeats) return;
    throw std::runtime_error(std::string("a fault strikes again and again while no time passes; ") +
                             remedy);
  }

  void restart() { repeats_ = 0; }

 private:
  double latest_ = 0;
  std::uint32_t repeats_ = 0;
};

}  // namespace faultline
