#include "cli/terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <system_error>
#include <thread>

#include "faultline/core/text.hpp"

namespace faultline::cli {

namespace {

/// Open MPI 5 forwards output in pieces, and moves an unfinished line of stdout to stderr if that
/// is written meanwhile. A pause on each side of a result keeps the two streams apart.
void let_open_mpi_catch_up() {
  if (std::getenv("OMPI_COMM_WORLD_SIZE") == nullptr) return;
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
}

}  // namespace

void print_result(std::string_view text) {
  let_open_mpi_catch_up();
  // A shared file system may report a lost write only at a close, so we close a duplicate.
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0 ||
      ::close(::dup(STDOUT_FILENO)) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  }
  let_open_mpi_catch_up();
}

void print_message(std::string_view kind, std::string_view text) {
  std::string lines;
  for (std::size_t first = 0, end = 0; first < text.size(); first = end + 1) {
    end = std::min(text.find('\n', first), text.size());
    lines += fmt::format("{}: {}\n", kind, printable(text.substr(first, end - first)));
  }
  std::fputs(lines.c_str(), stderr);
}

std::string table(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], display_width(printable(row[i])));
    }
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string cell = printable(row[i]);
      const std::string padding(widths[i] - display_width(cell), ' ');
      line += i == 0 ? fmt::format("  {}{}", cell, padding) : fmt::format("   {}{}", padding, cell);
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string count_text(double count) {
  return count >= 1e4 && count < 1e18 ? with_commas(static_cast<std::uint64_t>(std::round(count)))
                                      : fmt::format("{:.4g}", count);
}

std::string percent(double fraction, int decimals) {
  const double margin = 100 * std::min(fraction, 1 - fraction);
  if (margin > 1e-11)
    decimals = std::max(decimals, 1 - static_cast<int>(std::floor(std::log10(margin))));
  return fmt::format("{:.{}f}%", 100 * fraction, decimals);
}

}  // namespace faultline::cli
