#pragma once

#include <concepts>
#include <cstdint>

namespace faultline {

/// Integer division that rounds up.
template <std::integral Count, std::integral Size>
constexpr auto divide_up(Count count, Size size) {
  return (count + size - 1) / size;
}

/// A count as a double, with less noise in a formula than a cast.
constexpr double real(std::int64_t count) { return static_cast<double>(count); }

}  // namespace faultline
