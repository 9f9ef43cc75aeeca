#pragma once

#include <array>
#include <cstdint>

#include "faultline/core/bytes.hpp"

namespace faultline {

/// The count, sum and sum of squares of values, with no rounding: the sums are long fixed-point
/// numbers, so the order and grouping of additions cannot change them. Holds 2^40 values of
/// magnitude below 2^128; those below 2^-268 count as 0.
class Moments {
 public:
  void add(double value);
  void merge(const Moments& other);

  [[nodiscard]] std::uint64_t count() const { return count_; }

  // Rounded once, at the end. NaN if there are too few values.
  [[nodiscard]] double sum() const;
  [[nodiscard]] double mean() const;
  [[nodiscard]] double variance() const;

  void write(ByteWriter& out) const;
  static Moments read(ByteReader& in);

 private:
  // Limb i weighs 2^(32 i). Limbs overlap, so an addition never carries.
  std::array<__int128_t, 13> sum_{};
  std::array<__int128_t, 27> squares_{};
  std::uint64_t count_ = 0;
};

}  // namespace faultline
