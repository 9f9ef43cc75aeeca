#pragma once

#include <optional>
#include <string_view>

namespace faultline {

constexpr bool is_digit(char symbol) { return symbol >= '0' && symbol <= '9'; }

/// Consumes the text of a date or a time from the left.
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
};

}  // namespace faultline
