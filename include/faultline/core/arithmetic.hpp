#pragma once

#include <concepts>

namespace faultline {

/// The parts of that size that `count` things fill, of which the last may be short.
template <std::integral Count, std::integral Size>
constexpr auto divide_up(Count count, Size size) {
  return (count + size - 1) / size;
}

}  // namespace faultline
