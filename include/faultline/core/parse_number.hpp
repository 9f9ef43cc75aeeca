#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace faultline {

/// The number that makes up the whole of `text`, if there is one and it fits the type.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const char* const end = text.data() + text.size();
  const auto [after, error] = std::from_chars(text.data(), end, number);
  return error == std::errc{} && after == end ? std::optional(number) : std::nullopt;
}

}  // namespace faultline
