#pragma once

#include <array>
#include <cstdint>

#include "faultline/core/bytes.hpp"

namespace faultline {

/// The count, sum and sum of squares of values, with no rounding: the sums are long fixed-point
/// numbers, so the order and grouping of additions cannot change them. It holds 2^40 values of
/// magnitude below 2^128; those below 2^-268 count as 0.
class Moments {
 public:
  void add(double value);
  void merge(const Moments& other);

  [[nodiscard]] std::uint64_t count() const { return count_; }

  // These round once, at the end. They are NaN if there are too few values.
  [[nodiscard]] double sum() const;
  [[nodiscard]] double mean() const;
  [[nodiscard]] double variance() const;

  void write(ByteWriter& out) const;
  static Moments read(ByteReader& in);

 private:
  friend class Denominators;

  // Limb i weighs 2^(32 i). Limbs overlap, so an addition never carries.
  std::array<__int128_t, 13> sum_{};
  std::array<__int128_t, 27> squares_{};
  std::uint64_t count_ = 0;
};

/// What a ratio of sums needs beside the moments of its numerators: those of its denominators, and
/// the sum of the products of the two. All are as exact as Moments.
class Denominators {
 public:
  /// The caller adds the numerator to its own Moments.
  void add(double numerator, double denominator);
  void merge(const Denominators& other);

  [[nodiscard]] const Moments& moments() const { return moments_; }

  /// R = sum(y) / sum(x), for numerators y and denominators x. It is NaN if sum(x) is 0.
  [[nodiscard]] double ratio(const Moments& numerators) const;

  /// The variance of R by the delta method, n / (n - 1) sum((y - R x)^2) / sum(x)^2. The terms
  /// cancel before any rounding, so it is 0 if every pair has the same ratio.
  [[nodiscard]] double variance_of_ratio(const Moments& numerators) const;

  void write(ByteWriter& out) const;
  static Denominators read(ByteReader& in);

 private:
  Moments moments_;
  std::array<__int128_t, 27> products_{};
};

}  // namespace faultline
