#include "cli/program/progress_display.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "cli/terminal.hpp"
#include "faultline/core/text.hpp"

namespace faultline::cli {
namespace {

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string clock_text(double seconds) {
  const auto whole = static_cast<std::int64_t>(std::min(seconds + 0.5, 1e12));
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

std::string rate_text(double rate) {
  return rate >= 100 ? with_commas(static_cast<std::uint64_t>(rate)) : fmt::format("{:.2g}", rate);
}

void show(const std::string& text) { std::fputs(text.c_str(), stderr); }

}  // namespace

ProgressDisplay::ProgressDisplay() : on_terminal_(isatty(STDERR_FILENO) != 0) {}

void ProgressDisplay::update(std::uint64_t done, std::uint64_t total, const Execution& execution) {
  const auto now = std::chrono::steady_clock::now();
  const bool is_new = !start_ || total != total_ || done < done_;
  done_ = done;
  total_ = total;
  if (is_new) {
    clear();
    start_ = now;
    done_at_start_ = done;
    next_seconds_ = on_terminal_ ? 0.2 : 10;
    show(fmt::format("sampling {} on {}\n", counted(total - done, "trajectory", "trajectories"),
                     describe(execution)));
  }
  const double seconds = std::chrono::duration<double>(now - *start_).count();
  if (seconds < next_seconds_ || done == done_at_start_) return;
  next_seconds_ = seconds + (on_terminal_ ? 0.1 : std::min(seconds, 300.0));

  const double fraction = static_cast<double>(done) / static_cast<double>(total);
  const double rate = static_cast<double>(done - done_at_start_) / seconds;
  std::string line = fmt::format("{:3.0f}%  {} of {}  {}/s  ETA {}", 100 * fraction,
                                 with_commas(done), with_commas(total), rate_text(rate),
                                 clock_text(static_cast<double>(total - done) / rate));
  if (!on_terminal_) {
    show(line + '\n');
    return;
  }
  constexpr std::size_t bar_width = 24;
  const std::string bar(static_cast<std::size_t>(fraction * bar_width), '#');
  const std::size_t room = terminal_width() - 1;
  if (line.size() + bar_width + 3 <= room) line = fmt::format("[{:.<{}}] {}", bar, bar_width, line);
  show(fmt::format("\r{}\033[K", line.substr(0, room)));
  bar_shown_ = true;
}

void ProgressDisplay::clear() {
  if (bar_shown_) show("\r\033[K");
  bar_shown_ = false;
}

}  // namespace faultline::cli
