#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace faultline {

std::string lowercase(std::string_view text);

std::string_view trimmed(std::string_view text);

/// Replaces control characters and invalid UTF-8 with escapes, so that a user's text cannot
/// drive a terminal.
std::string printable(std::string_view text);

/// Puts text in double quotes for a message, and cuts it short if it is long.
std::string in_quotes(std::string_view text);

bool is_utf8(std::string_view text);

/// Counts characters rather than bytes, for aligning columns.
std::size_t display_width(std::string_view text);

/// 1,000,000
std::string with_commas(std::uint64_t number);

/// "USD 41.2 M", or "41.2 M" with no currency.
std::string money_text(double amount, std::string_view currency, int digits = 3);

/// "99.5%" for 0.995, with no more digits than the share was stated with.
std::string percent_text(double share);

/// "1 rank", "2 ranks"
std::string counted(std::uint64_t number, std::string_view one, std::string_view many);

/// "a, b or c"
std::string listed(const std::vector<std::string>& words, std::string_view conjunction = "or");

/// The candidate that `word` is most likely a misspelling of, if any is close.
std::optional<std::string> nearest(std::string_view word,
                                   const std::vector<std::string>& candidates);

}  // namespace faultline
