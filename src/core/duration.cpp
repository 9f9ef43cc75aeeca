#include "faultline/core/duration.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>

#include "faultline/core/input_error.hpp"
#include "faultline/core/limits.hpp"
#include "faultline/core/text.hpp"

namespace faultline {
namespace {

/// A unit is `hours / per`, two whole numbers, so that a conversion rounds only once.
struct TimeUnit {
  std::string_view symbol;
  std::string_view spellings;
  double hours;
  double per;

  [[nodiscard]] Duration times(double count) const { return Duration{count * hours / per}; }
  [[nodiscard]] double count_in(Duration duration) const { return duration.count() * per / hours; }
};

constexpr std::array<TimeUnit, 7> time_units{{
    {"y", " y yr yrs year years ", hours_per_year, 1},
    {"w", " w wk wks week weeks ", 168, 1},
    {"d", " d day days ", 24, 1},
    {"h", " h hr hrs hour hours ", 1, 1},
    {"min", " min mins minute minutes ", 1, 60},
    {"s", " s sec secs second seconds ", 1, 3600},
    {"ms", " ms msec msecs millisecond milliseconds ", 1, 3'600'000},
}};

constexpr const char* unit_advice = "use one of ms, s, min, h, d, w or y, as in \"20 min\"";

/// Text pasted from a document often has a no-break or thin space before the unit.
std::string with_plain_spaces(std::string_view text) {
  std::string plain(text);
  for (const std::string_view space : {"\u00a0", "\u2009", "\u202f"}) {
    for (std::size_t at = 0; (at = plain.find(space, at)) != std::string::npos;) {
      plain.replace(at, space.size(), space.size(), ' ');
    }
  }
  return plain;
}

const TimeUnit& find_time_unit(std::string_view spelling, std::string_view whole) {
  const std::string name = lowercase(spelling);
  if (name.empty()) throw BadValue(in_quotes(whole) + " has no unit", unit_advice);
  if (name.front() == ',') {
    throw BadValue(in_quotes(whole) + " has a comma, which may mark decimals or thousands",
                   R"(write a decimal point and no separators, as in "1.5 h" or "1500 h")");
  }
  if (name == "m") {
    throw BadValue(in_quotes(whole) + " may mean minutes or months", "write min, or use d");
  }
  if (name.find_first_of("0123456789 ") != std::string::npos) {
    throw BadValue(in_quotes(whole) + " is not one number and one unit",
                   "write it as in \"90 min\"");
  }
  for (const TimeUnit& unit : time_units) {
    if (unit.spellings.find(" " + name + " ") != std::string_view::npos) return unit;
  }
  throw BadValue(fmt::format("{} is not a unit of time", in_quotes(spelling)), unit_advice);
}

}  // namespace

Duration parse_duration(std::string_view text) {
  const std::string plain = with_plain_spaces(text);
  std::string_view rest = trimmed(plain);
  if (rest.starts_with('+')) rest.remove_prefix(1);
  double count = 0;
  const auto [after, error] = std::from_chars(rest.data(), rest.data() + rest.size(), count);
  if (error == std::errc::invalid_argument) {
    throw BadValue(in_quotes(text) + " is not a duration",
                   "write a number and a unit, as in \"20 min\"");
  }
  if (error != std::errc{} || !std::isfinite(count)) {
    throw BadValue(in_quotes(text) + " is not a finite duration", "write an ordinary number");
  }
  if (count < 0) throw BadValue(in_quotes(text) + " is negative", "a duration is 0 or more");

  rest.remove_prefix(static_cast<std::size_t>(after - rest.data()));
  const Duration duration = find_time_unit(trimmed(rest), text).times(std::abs(count));
  if (count > 0 &&
      (duration.count() < limits::shortest_hours || duration.count() > limits::longest_hours)) {
    throw BadValue(in_quotes(text) + " is past the limits of a duration",
                   fmt::format("use 0, or from {:g} h to {:g} h", limits::shortest_hours,
                               limits::longest_hours));
  }
  return duration;
}

std::string exact_text(Duration duration) {
  if (duration.count() == 0) return "0 s";
  std::string best = fmt::format("{} h", duration.count());
  std::size_t fewest_digits = best.size();
  for (const TimeUnit& unit : time_units) {
    if (unit.symbol == "w") continue;  // few people think of 14 d as 2 w
    const std::string number = fmt::format("{:.12g}", unit.count_in(duration));
    double count = 0;
    std::from_chars(number.data(), number.data() + number.size(), count);
    if (unit.times(count) == duration && number.size() < fewest_digits) {
      fewest_digits = number.size();
      best = fmt::format("{} {}", number, unit.symbol);
    }
  }
  return best;
}

std::string rounded_text(Duration duration) {
  if (std::isinf(duration.count())) return "for ever";
  for (const TimeUnit& unit : time_units) {
    const double count = unit.count_in(duration);
    if (unit.symbol != "w" && count >= 2) return fmt::format("{:.4g} {}", count, unit.symbol);
  }
  return fmt::format("{:.4g} s", duration.count() * 3600);
}

}  // namespace faultline
