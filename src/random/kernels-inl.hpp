// Vector kernels of plain adds, multiplies and divides. With contraction off they give the same
// bits on every target, which Highway's own math functions do not.

// Highway includes this file once for each target, hence the toggling guard.
#if defined(FAULTLINE_KERNELS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef FAULTLINE_KERNELS_INL
#undef FAULTLINE_KERNELS_INL
#else
#define FAULTLINE_KERNELS_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <bit>
#include <cstdint>
#include <numbers>

HWY_BEFORE_NAMESPACE();
namespace faultline::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Returns sign^k / (first + step * k)! for each k: the Taylor coefficients of exp, sin and cos.
template <std::size_t Terms>
constexpr std::array<double, Terms> inverse_factorials(std::size_t first, std::size_t step,
                                                       double sign) {
  std::array<double, Terms> coefficients{};
  double numerator = 1;
  for (std::size_t k = 0; k < Terms; ++k, numerator *= sign) {
    double factorial = 1;
    for (std::size_t i = 2; i <= first + step * k; ++i) factorial *= static_cast<double>(i);
    coefficients[k] = numerator / factorial;
  }
  return coefficients;
}

// ln 2 in two parts. The first has so few bits that its product with an exponent is exact.
constexpr double ln2_high = 0x1.62e42fep-1;
constexpr double ln2_low = 0x1.f473de6af278fp-30;

constexpr std::uint64_t bits_of_one = std::bit_cast<std::uint64_t>(1.0);

/// Horner's rule on the even and odd terms apart, which halves the chain of dependent steps.
template <class D, std::size_t Terms>
HWY_INLINE hn::Vec<D> polynomial(D d, hn::Vec<D> x, const std::array<double, Terms>& terms) {
  static_assert(Terms % 2 == 0);
  const auto square = hn::Mul(x, x);
  auto even = hn::Set(d, terms[Terms - 2]);
  auto odd = hn::Set(d, terms[Terms - 1]);
#pragma GCC unroll 8
  for (std::size_t k = Terms - 2; k > 0; k -= 2) {
    even = hn::Add(hn::Mul(even, square), hn::Set(d, terms[k - 2]));
    odd = hn::Add(hn::Mul(odd, square), hn::Set(d, terms[k - 1]));
  }
  return hn::Add(even, hn::Mul(odd, x));
}

// The logarithm and the exponential each come in two steps: a reduction, and then a series.

/// With a normal x > 0 as 2^e m and m near 1, log m = 2 atanh s, where s = (m - 1) / (m + 1).
template <class D>
HWY_INLINE void reduce_for_log(D d, hn::Vec<D> x, hn::Vec<D>& s, hn::Vec<D>& e) {
  constexpr auto bits_of_root_half = std::bit_cast<std::uint64_t>(std::numbers::sqrt2 / 2);
  const hn::RebindToUnsigned<D> du;
  const auto bits = hn::BitCast(du, x);
  const auto biased =
      hn::ShiftRight<52>(hn::Add(bits, hn::Set(du, bits_of_one - bits_of_root_half)));
  const auto m =
      hn::BitCast(d, hn::Sub(hn::Add(bits, hn::Set(du, bits_of_one)), hn::ShiftLeft<52>(biased)));
  e = hn::Sub(hn::Or(hn::BitCast(d, biased), hn::Set(d, 0x1p52)), hn::Set(d, 0x1p52 + 1023));
  const auto one = hn::Set(d, 1.0);
  s = hn::Div(hn::Sub(m, one), hn::Add(m, one));
}

template <class D>
HWY_INLINE hn::Vec<D> log_series(D d, hn::Vec<D> s, hn::Vec<D> e) {
  static constexpr std::array<double, 10> atanh_terms{
      2.0, 2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9, 2.0 / 11, 2.0 / 13, 2.0 / 15, 2.0 / 17, 2.0 / 19};
  const auto log_m = hn::Mul(s, polynomial(d, hn::Mul(s, s), atanh_terms));
  return hn::Add(hn::Mul(e, hn::Set(d, ln2_high)), hn::Add(log_m, hn::Mul(e, hn::Set(d, ln2_low))));
}

constexpr double least_exponent = -708;
constexpr double greatest_exponent = 709;

/// With x = k ln 2 + r, exp x = 2^k exp r. It saturates outside the range above.
template <class D>
HWY_INLINE void reduce_for_exp(D d, hn::Vec<D> x, hn::Vec<D>& r, hn::Vec<D>& two_to_k) {
  const hn::RebindToUnsigned<D> du;
  x = hn::Min(hn::Max(x, hn::Set(d, least_exponent)), hn::Set(d, greatest_exponent));
  // Adding this rounds to a whole number, and leaves k's biased exponent in the low bits.
  const auto shifter = hn::Set(d, 0x1.8p52 + 1023);
  const auto shifted = hn::Add(hn::Mul(x, hn::Set(d, std::numbers::log2e)), shifter);
  const auto k = hn::Sub(shifted, shifter);
  r = hn::Sub(hn::Sub(x, hn::Mul(k, hn::Set(d, ln2_high))), hn::Mul(k, hn::Set(d, ln2_low)));
  two_to_k = hn::BitCast(d, hn::ShiftLeft<52>(hn::BitCast(du, shifted)));
}

template <class D>
HWY_INLINE hn::Vec<D> exp_series(D d, hn::Vec<D> r, hn::Vec<D> two_to_k) {
  static constexpr auto exp_terms = inverse_factorials<14>(0, 1, 1);
  return hn::Mul(polynomial(d, r, exp_terms), two_to_k);
}

/// The sine and cosine of 2 pi (u - 1/2), from those of the half angle.
template <class D>
HWY_INLINE void unit_circle_kernel(D d, hn::Vec<D> u, hn::Vec<D>& sine, hn::Vec<D>& cosine) {
  static constexpr auto sine_terms = inverse_factorials<10>(1, 2, -1);
  static constexpr auto cosine_terms = inverse_factorials<10>(0, 2, -1);
  const auto half = hn::Mul(hn::Sub(u, hn::Set(d, 0.5)), hn::Set(d, std::numbers::pi));
  const auto square = hn::Mul(half, half);
  const auto s = hn::Mul(half, polynomial(d, square, sine_terms));
  const auto c = polynomial(d, square, cosine_terms);
  sine = hn::Mul(hn::Add(s, s), c);
  cosine = hn::Mul(hn::Sub(c, s), hn::Add(c, s));
}

/// The vector form of open_uniform.
template <class D>
HWY_INLINE hn::Vec<D> uniform_kernel(D d, const std::uint64_t* bits) {
  const hn::RebindToUnsigned<D> du;
  const auto one_to_two = hn::Or(hn::ShiftRight<12>(hn::LoadU(du, bits)), hn::Set(du, bits_of_one));
  return hn::Sub(hn::BitCast(d, one_to_two), hn::Set(d, 1 - 0x1p-53));
}

}  // namespace faultline::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
