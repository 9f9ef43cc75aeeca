#include "faultline/core/text.hpp"

#include <fmt/format.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "faultline/core/parse_number.hpp"

namespace faultline {
namespace {

bool is_continuation(char byte) { return U8_IS_TRAIL(byte); }

/// Decodes the character at `at` and moves past it. The result is negative for invalid UTF-8.
UChar32 next_code_point(std::string_view text, std::size_t& at) {
  UChar32 code_point = 0;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"  // inside ICU's macro
  U8_NEXT(text, at, text.size(), code_point);
#pragma GCC diagnostic pop
  return code_point;
}

/// Counts the insertions, deletions, substitutions and swaps of neighbours that turn `a` into `b`.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> before(b.size() + 1);
  std::vector<std::size_t> above(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (std::size_t i = 1; i <= a.size(); ++i) {
    before.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t substitution = above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, substitution});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], before[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string lowercase(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return result;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string printable(std::string_view text) {
  std::string result;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t first = at;
    const UChar32 value = next_code_point(text, at);
    const std::string_view bytes = text.substr(first, at - first);
    if (value < 0) {
      for (const char byte : bytes) result += fmt::format("\\x{:02x}", std::uint8_t(byte));
    } else if (value < 0x20 || (value >= 0x7f && value < 0xa0)) {
      result += fmt::format("\\u{:04x}", value);
    } else {
      result += bytes;
    }
  }
  return result;
}

std::string in_quotes(std::string_view text) {
  std::size_t shown = 60;
  if (text.size() <= shown) return fmt::format("\"{}\"", text);
  while (shown > 0 && is_continuation(text[shown])) --shown;
  return fmt::format("\"{}...\"", text.substr(0, shown));
}

bool is_utf8(std::string_view text) {
  for (std::size_t at = 0; at < text.size();) {
    if (next_code_point(text, at) < 0) return false;
  }
  return true;
}

std::size_t display_width(std::string_view text) {
  return text.size() -
         static_cast<std::size_t>(std::count_if(text.begin(), text.end(), is_continuation));
}

std::string with_commas(std::uint64_t number) {
  std::string text = std::to_string(number);
  for (std::size_t digits = text.size(); digits > 3; digits -= 3) text.insert(digits - 3, ",");
  return text;
}

std::string money_text(double amount, std::string_view currency, int digits) {
  constexpr std::array suffixes{"", " k", " M", " B", " T"};
  // Rounding comes first, so that 999,900 is 1 M and not 1000 k.
  double size =
      parse_number<double>(fmt::format("{:.{}e}", std::abs(amount), digits - 1)).value_or(amount);
  std::size_t suffix = 0;
  for (; size >= 1000 && suffix + 1 < suffixes.size(); ++suffix) size /= 1000;
  return fmt::format("{}{}{}{:.{}g}{}", currency, currency.empty() ? "" : " ",
                     amount < 0 ? "-" : "", size, std::max(digits, 3), suffixes.at(suffix));
}

std::string percent_text(double share) { return fmt::format("{:g}%", 100 * share); }

std::string counted(std::uint64_t number, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", with_commas(number), number == 1 ? one : many);
}

std::string listed(const std::vector<std::string>& words, std::string_view conjunction) {
  std::string text;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (i > 0) text += i + 1 == words.size() ? fmt::format(" {} ", conjunction) : ", ";
    text += words[i];
  }
  return text;
}

std::optional<std::string> nearest(std::string_view word,
                                   const std::vector<std::string>& candidates) {
  constexpr std::size_t longest_compared = 100;
  const std::string wanted = lowercase(word.substr(0, longest_compared));
  std::size_t to_beat = std::max<std::size_t>(wanted.size() / 3, 1) + 1;
  std::optional<std::string> best;
  for (const std::string& candidate : candidates) {
    const std::size_t distance = edit_distance(wanted, lowercase(candidate));
    if (distance < to_beat) {
      to_beat = distance;
      best = candidate;
    }
  }
  return best;
}

}  // namespace faultline
