// Flipped bits seldom get past a parser. These changes mostly keep the syntax and spoil the sense.

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>

#include "faultline/core/hash.hpp"
#include "fuzz/target.hpp"

namespace faultline::fuzz {
namespace {

constexpr std::string_view odd_numbers =
    "0 1 2 3 7 -1 0.5 0.999999999999 1e-9 1e-12 1e-300 5e-324 -0.0 64 1000 65536 1000000 16777216 "
    "2147483647 2147483648 4294967295 4294967296 9007199254740993 9223372036854775807 "
    "18446744073709551616 1e9 1e15 1e29 1e308 1e999 nan inf";

constexpr std::string_view odd_tokens =
    "\"\" [] {} [[]] null true false NaN 1979-05-27 \" ' ''' \\ \\u0000 \\ud800 , ; . = # % \r \n "
    "\t "
    "\xff \xc2\xb5s \xef\xbb\xbf \xc2\xa0 \x1b[2J ms y";

constexpr std::array odd_words{
    std::uint64_t{0},
    std::uint64_t{1},
    std::uint64_t{1} << 32,
    std::uint64_t{999'999'999'999},
    ~std::uint64_t{0} >> 1,
    ~(~std::uint64_t{0} >> 1),
    ~std::uint64_t{0},
    std::bit_cast<std::uint64_t>(-1.0),
    std::bit_cast<std::uint64_t>(1e30),
    std::bit_cast<std::uint64_t>(std::numeric_limits<double>::max()),
    std::bit_cast<std::uint64_t>(std::numeric_limits<double>::infinity())};

bool in_number(char c) { return (c >= '0' && c <= '9') || c == '.'; }
bool in_word(char c) { return (c >= 'a' && c <= 'z') || c == '_'; }
bool in_value(char c) { return std::string_view("=:,\n{}[]").find(c) == std::string_view::npos; }
bool in_line(char c) { return c != '\n'; }
bool in_token(char c) { return c != ' '; }

class Mutator {
 public:
  explicit Mutator(std::uint64_t seed) : state_(mix(seed)) {}

  std::size_t below(std::size_t bound) {
    return bound == 0 ? 0 : mix(state_ += golden_step) % bound;
  }

  /// A whole run of such characters; an empty one at the end if there is none.
  std::string_view run_in(std::string_view text, bool (*belongs)(char)) {
    std::size_t first = below(text.size());
    while (first < text.size() && !belongs(text[first])) ++first;
    std::size_t end = first;
    while (end < text.size() && belongs(text[end])) ++end;
    while (first > 0 && belongs(text[first - 1])) --first;
    return text.substr(first, end - first);
  }

  void replace(std::string& text, bool (*belongs)(char), std::string_view with) {
    const std::string_view old = run_in(text, belongs);
    text.replace(static_cast<std::size_t>(old.data() - text.data()), old.size(), with);
  }

  /// Changes one column in several lines, because robust statistics ignore a single odd value.
  void replace_column(std::string& text, std::string_view with) {
    const std::size_t column = below(9);
    std::size_t at = below(2) * below(text.size());
    const std::size_t every = 1 + below(3);
    for (std::size_t lines = 0, commas = 0; at < text.size(); ++at) {
      if (text[at] == '\n') {
        ++lines;
        commas = 0;
      } else if (text[at] == ',') {
        ++commas;
      } else if (commas == column && lines % every == 0 && in_number(text[at])) {
        text.replace(at, text.find_first_not_of("0123456789.", at) - at, with);
        ++commas;
      }
    }
  }

  void change_text(std::string& text, std::string_view other) {
    switch (below(11)) {
      case 0:
        return replace(text, in_word, run_in(other, in_word));
      case 1:
        return replace(text, in_value, run_in(other, in_value));
      case 2:
        return replace(text, in_value, run_in(odd_tokens, in_token));
      case 3:
        return replace(text, in_line, "");
      case 4:
        text.insert(std::min(text.find('\n', below(text.size())), text.size()),
                    '\n' + std::string(run_in(other, in_line)));
        return;
      case 5:
        text.insert(below(text.size()), run_in(odd_tokens, in_token));
        return;
      case 6:
        return replace_column(text, run_in(odd_numbers, in_token));
      default:
        return replace(text, in_number, run_in(odd_numbers, in_token));
    }
  }

  void change_bytes(std::string& bytes) {
    const std::size_t at = below(bytes.size());
    const std::uint64_t word = odd_words.at(below(odd_words.size()));
    const std::size_t choice = below(16);
    if (choice == 0 || bytes.empty()) {
      bytes.resize(at);
    } else if (choice < 8) {
      bytes[at] = static_cast<char>(bytes[at] ^ (1 << below(8)));
    } else {
      std::memcpy(&bytes[at], &word, std::min(sizeof word, bytes.size() - at));
    }
  }

 private:
  std::uint64_t state_;
};

}  // namespace

std::string mutated(std::string input, std::string_view other, std::uint64_t seed) {
  Mutator mutator(seed);
  const bool is_text = input.find('\0') == std::string::npos;
  if (is_text && mutator.below(10) > 0) {
    mutator.change_text(input, other);
  } else {
    mutator.change_bytes(input);
  }
  return input;
}

}  // namespace faultline::fuzz
