#include "scenario/traces/cells.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>

#include "faultline/core/date.hpp"
#include "faultline/core/input_error.hpp"
#include "faultline/core/parse_number.hpp"
#include "faultline/core/scanner.hpp"
#include "faultline/core/text.hpp"

namespace faultline::traces {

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

std::string without_thousands_marks(std::string_view cell) {
  std::string text(cell);
  std::erase_if(text, [](char byte) { return byte == ' ' || byte == '\''; });
  for (const std::string_view space : {"\u00a0", "\u202f"}) {
    for (std::size_t at; (at = text.find(space)) != std::string::npos;)
      text.erase(at, space.size());
  }
  const std::size_t comma = text.find(',');
  const std::size_t point = text.find('.');
  if (std::max(comma, point) != std::string::npos) std::erase(text, comma < point ? ',' : '.');
  return text;
}

std::optional<double> typed_date_of_cell(std::string_view cell, bool day_is_first) {
  const std::optional<YearLastDate> year_last = read_year_last_date(cell);
  try {
    const Date date =
        parse_date(year_last ? year_last->with_year_first(day_is_first) : std::string(cell));
    return date.seconds - date.offset.value_or(0);
  } catch (const BadValue&) {
    return std::nullopt;
  }
}

std::optional<double> date_of_cell(std::string_view cell) {
  const std::optional<Date> date = read_iso_date(cell);
  return date ? std::optional(date->seconds - date->offset.value_or(0)) : std::nullopt;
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
