#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "faultline/store/result_file.hpp"

namespace faultline::cli {

/// On stderr: a bar on a terminal, and ever rarer plain lines in a log.
class ProgressDisplay {
 public:
  ProgressDisplay();
  ~ProgressDisplay() { clear(); }
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;

  void update(std::uint64_t done, std::uint64_t total, const Execution& execution);

  /// Makes way for other text.
  void clear();

 private:
  bool on_terminal_;
  bool bar_shown_ = false;
  std::optional<std::chrono::steady_clock::time_point> start_;
  std::uint64_t done_at_start_ = 0;
  double next_seconds_ = 0;
};

/// "2 ranks x 8 threads"
std::string describe(const Execution& execution);

}  // namespace faultline::cli
