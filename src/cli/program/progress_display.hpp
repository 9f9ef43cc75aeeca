#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "faultline/store/result_file.hpp"

namespace faultline::cli {

/// Shows progress on stderr: a bar on a terminal, and ever rarer plain lines in a log.
class ProgressDisplay {
 public:
  ProgressDisplay();
  ~ProgressDisplay() { clear(); }
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;

  /// Another total, or a step back, begins a new bar: a study has one for each pass.
  void update(std::uint64_t done, std::uint64_t total, const Execution& execution);

  /// Makes way for other text.
  void clear();

 private:
  bool on_terminal_;
  bool bar_shown_ = false;
  std::optional<std::chrono::steady_clock::time_point> start_;
  std::uint64_t done_at_start_ = 0;
  std::uint64_t done_ = 0;
  std::uint64_t total_ = 0;
  double next_seconds_ = 0;
};

}  // namespace faultline::cli
