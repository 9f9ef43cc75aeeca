#include "cli/terminal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "faultline/core/text.hpp"

namespace faultline::cli {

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

std::string describe(const Execution& execution) {
  return fmt::format("{} x {}",
                     counted(static_cast<std::uint64_t>(execution.ranks), "rank", "ranks"),
                     counted(static_cast<std::uint64_t>(execution.threads), "thread", "threads"));
}

}  // namespace faultline::cli
