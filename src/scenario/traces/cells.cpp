#include "scenario/traces/cells.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>

#include "faultline/core/duration.hpp"
#include "faultline/core/input_error.hpp"
#include "faultline/core/parse_number.hpp"
#include "faultline/core/text.hpp"

namespace faultline::traces {
namespace {

constexpr double seconds_per_day = 86'400;

constexpr bool is_digit(char symbol) { return symbol >= '0' && symbol <= '9'; }

/// Consumes text from the left.
struct Scanner {
  std::string_view rest;

  bool skip(std::string_view word) {
    if (!rest.starts_with(word)) return false;
    rest.remove_prefix(word.size());
    return true;
  }

  std::optional<int> digits(std::size_t least, std::size_t most) {
    int number = 0;
    std::size_t count = 0;
    for (; count < most && count < rest.size() && is_digit(rest[count]); ++count)
      number = 10 * number + (rest[count] - '0');
    if (count < least) return std::nullopt;
    rest.remove_prefix(count);
    return number;
  }

  /// Reads ":MM" or ":SS", and returns -1 if there is none.
  int sixtieths() {
    Scanner ahead = *this;
    const int number = ahead.skip(":") ? ahead.digits(2, 2).value_or(-1) : -1;
    if (number < 0 || number > 60) return -1;
    *this = ahead;
    return number;
  }

  double fraction() {
    double sum = 0;
    if (!skip(".") && !skip(",")) return sum;
    for (double place = 10; const auto digit = digits(1, 1); place *= 10) sum += *digit / place;
    return sum;
  }

  /// Returns the offset from UTC in seconds. A time with no zone is taken as it stands.
  std::optional<double> zone() {
    skip(" ");
    const bool is_named = skip("Z") || skip("UTC") || skip("GMT");
    if (rest.empty()) return 0;
    const int sign = skip("+") ? 1 : skip("-") ? -1 : 0;
    const std::optional<int> hours = digits(is_named ? 1 : 2, 2);
    skip(":");
    const int minutes = digits(2, 2).value_or(0);
    if (sign == 0 || !hours || !rest.empty()) return std::nullopt;
    return sign * (3600 * *hours + 60 * minutes);
  }
};

}  // namespace

bool is_unknown(std::string_view cell) {
  constexpr std::array words{"",        "-",        "?",
                             "\\n",     "#n/a",     "<na>",
                             "inf",     "infinite", "invalid",
                             "n/a",     "na",       "nan",
                             "nat",     "none",     "none assigned",
                             "null",    "(null)",   "partition_limit",
                             "unknown", "unlimited"};
  if (!cell.empty() && is_digit(cell.front())) return false;
  return std::ranges::count(words, lowercase(cell)) > 0;
}

std::optional<double> number_of_cell(std::string_view cell, bool has_decimal_comma) {
  if (cell.starts_with('+')) cell.remove_prefix(1);
  std::optional<double> number = parse_number<double>(cell);
  if (!number && has_decimal_comma) {
    std::string text(cell);
    std::ranges::replace(text, ',', '.');
    number = parse_number<double>(text);
  }
  return number && std::isfinite(*number) ? number : std::nullopt;
}

std::optional<double> date_of_cell(std::string_view cell) {
  Scanner text{cell};
  const auto part = [&] {
    return static_cast<unsigned>(text.skip("-") || text.skip("/") ? text.digits(1, 2).value_or(0)
                                                                  : 0);
  };
  const std::optional<int> year = text.digits(4, 4);
  if (!year) return std::nullopt;
  const std::chrono::month month{part()};
  const std::chrono::year_month_day date{std::chrono::year{*year}, month, std::chrono::day{part()}};
  if (!date.ok()) return std::nullopt;
  double seconds =
      seconds_per_day * static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count());
  if (text.rest.empty()) return seconds;
  const int hour = text.skip("T") || text.skip(" ") ? text.digits(1, 2).value_or(-1) : -1;
  const int minute = text.sixtieths();
  if (hour < 0 || hour > 24 || minute < 0) return std::nullopt;
  seconds += 3600 * hour + 60 * minute + std::max(0, text.sixtieths());
  seconds += text.fraction();
  const std::optional<double> offset = text.zone();
  return offset ? std::optional(seconds - *offset) : std::nullopt;
}

std::optional<double> span_of_cell(std::string_view cell, bool is_sacct) {
  if (cell.find(':') == std::string_view::npos) {
    try {
      return std::chrono::duration<double>(parse_duration(cell)).count();
    } catch (const BadValue&) {
      return std::nullopt;
    }
  }
  Scanner text{cell};
  std::optional<int> first = text.digits(1, 8);
  if (!first) return std::nullopt;
  double days = 0;
  const bool has_days = text.skip("-") || text.skip(" days") || text.skip(" day");
  if (has_days) {
    text.skip(",");
    text.skip(" ");
    days = *first;
    first = text.digits(1, 2);
  }
  const int second = text.sixtieths();
  const int third = text.sixtieths();
  const double fraction = text.fraction();
  if (!first || second < 0 || !text.rest.empty()) return std::nullopt;
  if (third < 0 && !has_days)
    return is_sacct ? std::optional(60.0 * *first + second + fraction) : std::nullopt;
  return seconds_per_day * days + 3600.0 * *first + 60 * second + std::max(0, third) + fraction;
}

std::optional<double> count_of_cell(std::string_view cell, bool has_decimal_comma) {
  const double factor = cell.ends_with('K') ? 1024 : cell.ends_with('M') ? 1024 * 1024 : 1;
  if (factor == 1) return number_of_cell(cell, has_decimal_comma);
  const std::optional<double> number = number_of_cell(cell.substr(0, cell.size() - 1), false);
  return number ? std::optional(std::round(*number * factor)) : std::nullopt;
}

std::optional<Resources> resources_of_cell(std::string_view cell) {
  Resources found;
  double gpus_by_type = 0;
  while (!cell.empty()) {
    const std::string_view entry = cell.substr(0, cell.find(','));
    cell.remove_prefix(std::min(entry.size() + 1, cell.size()));
    const std::size_t equals = entry.find('=');
    if (equals == std::string_view::npos) return std::nullopt;
    const std::string_view name = trimmed(entry.substr(0, equals));
    double* const sum = name == "node"                  ? &found.nodes
                        : name == "cpu"                 ? &found.processors
                        : name == "gres/gpu"            ? &found.gpus
                        : name.starts_with("gres/gpu:") ? &gpus_by_type
                                                        : nullptr;
    if (sum == nullptr) continue;
    const std::optional<double> count = count_of_cell(entry.substr(equals + 1), false);
    if (!count) return std::nullopt;
    *sum += *count;
  }
  // Slurm lists GPUs in all, by type, or both.
  found.gpus = std::max(found.gpus, gpus_by_type);
  return found;
}

}  // namespace faultline::traces
