#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <vector>

namespace faultline {

/// Whole weights in logarithmic bins. Each power of two is cut into 128 bins of equal width, so a
/// bin is 0.4% to 0.8% wide. A bin holds its upper edge and not its lower one. Bin 0 holds zero.
/// Only the powers of two that are used take memory, 1 kB each.
class LogBins {
 public:
  using Index = std::uint16_t;

  static constexpr std::size_t per_octave = 128;

  /// Values up to 2^-64 count as zero, and none may be greater than this.
  static constexpr double largest_value = 0x1p63;
  static constexpr Index last_index = 127 * per_octave;

  /// The index is the value's exponent and the first 7 bits of its mantissa, rounded up.
  /// `value` must lie from +0 to `largest_value`.
  static Index index_of(double value) {
    constexpr std::uint64_t round_up = (std::uint64_t{1} << dropped_bits) - 1;
    const std::uint64_t key = (std::bit_cast<std::uint64_t>(value) + round_up) >> dropped_bits;
    return static_cast<Index>(std::max(key, key_of_zero) - key_of_zero);
  }

  static double upper_edge(Index index) {
    return index == 0 ? 0 : std::bit_cast<double>((key_of_zero + index) << dropped_bits);
  }
  static double lower_edge(Index index) {
    return index == 0 ? 0 : upper_edge(static_cast<Index>(index - 1));
  }

  /// The reference is valid until the next call.
  std::uint64_t& operator[](Index index) {
    if (page_of_[index / per_octave] == 0) [[unlikely]] {
      add_page(index / per_octave);
    }
    return weights_[position_of(index)];
  }

  [[nodiscard]] std::uint64_t weight(Index index) const {
    return page_of_[index / per_octave] == 0 ? 0 : weights_[position_of(index)];
  }

  /// Calls `visit(index, weight)` for each bin that has weight, in ascending order.
  template <class Visit>
  void for_each(Visit visit) const {
    for (std::size_t octave = 0; octave < page_of_.size(); ++octave) {
      for (std::size_t i = 0; page_of_[octave] != 0 && i < per_octave; ++i) {
        const auto index = static_cast<Index>(octave * per_octave + i);
        if (const std::uint64_t held = weights_[position_of(index)]; held > 0) visit(index, held);
      }
    }
  }

 private:
  static constexpr int dropped_bits = 45;
  static constexpr std::uint64_t key_of_zero =
      std::bit_cast<std::uint64_t>(0x1p-64) >> dropped_bits;

  [[nodiscard]] std::size_t position_of(Index index) const {
    return (page_of_[index / per_octave] - 1U) * per_octave + index % per_octave;
  }
  void add_page(std::size_t octave);

  std::array<std::uint8_t, last_index / per_octave + 1> page_of_{};  // from 1; 0 stands for none
  std::vector<std::uint64_t> weights_;
};

}  // namespace faultline
