#include "faultline/stats/moments.hpp"

#include <boost/multiprecision/cpp_int.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace faultline {
namespace {

using Integer = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                              boost::multiprecision::et_off>;

constexpr int limb_bits = 32;
constexpr int fraction_bits = 320;  // of the sum; the squares have twice as many
constexpr int mantissa_bits = 53;
constexpr std::uint64_t mantissa_mask = (std::uint64_t{1} << mantissa_bits) - 1;

template <std::size_t Limbs>
void add_at(std::array<__int128_t, Limbs>& limbs, std::int64_t digits, int position) {
  limbs[static_cast<std::size_t>(position / limb_bits)] +=
      __int128_t{digits} * (std::int64_t{1} << position % limb_bits);
}

/// A value is digits * 2^(position - fraction_bits).
struct FixedPoint {
  std::int64_t digits = 0;
  int position = 0;
};

FixedPoint fixed_point_of(double value) {
  if (!(std::abs(value) < 0x1p128)) throw std::overflow_error("a value is too large to tally");
  const auto bits = std::bit_cast<std::uint64_t>(value);
  const int position = static_cast<int>(bits >> 52 & 0x7ff) - 1075 + fraction_bits;
  if (position < 0) return {};
  const auto mantissa = static_cast<std::int64_t>((bits | std::uint64_t{1} << 52) & mantissa_mask);
  return {.digits = value < 0 ? -mantissa : mantissa, .position = position};
}

/// The product goes in as two halves, so that no limb can overflow.
template <std::size_t Limbs>
void add_product(std::array<__int128_t, Limbs>& limbs, FixedPoint a, FixedPoint b) {
  const __int128_t product = __int128_t{a.digits} * b.digits;
  const int position = a.position + b.position;
  add_at(limbs, static_cast<std::int64_t>(product & mantissa_mask), position);
  add_at(limbs, static_cast<std::int64_t>(product >> mantissa_bits), position + mantissa_bits);
}

template <std::size_t Limbs>
void add_limbs(std::array<__int128_t, Limbs>& limbs, const std::array<__int128_t, Limbs>& more) {
  std::ranges::transform(limbs, more, limbs.begin(), std::plus());
}

template <std::size_t Limbs>
Integer total_of(const std::array<__int128_t, Limbs>& limbs) {
  Integer total = 0;
  for (std::size_t i = Limbs; i-- > 0;) {
    total *= std::uint64_t{1} << limb_bits;
    total += Integer(limbs[i]);
  }
  return total;
}

/// numerator / denominator / 2^scale, correctly rounded.
double rounded_quotient(const Integer& numerator, const Integer& denominator, int scale) {
  if (denominator == 0) return std::numeric_limits<double>::quiet_NaN();
  if (numerator == 0) return 0;
  Integer top = abs(numerator);
  Integer bottom = abs(denominator);
  const int shift = 62 - static_cast<int>(msb(top)) + static_cast<int>(msb(bottom));
  (shift > 0 ? top : bottom) <<= std::abs(shift);
  // The last bit records any remainder, so that the conversion breaks no false tie.
  const auto quotient = static_cast<std::uint64_t>(top / bottom) | (top % bottom != 0 ? 1 : 0);
  return std::ldexp(static_cast<double>(quotient), -shift - scale) * numerator.sign() *
         denominator.sign();
}

/// Few limbs are ever used, so only those are written.
template <std::size_t Limbs>
void write_limbs(const std::array<__int128_t, Limbs>& limbs, ByteWriter& out) {
  std::uint32_t used = 0;
  for (std::size_t i = 0; i < Limbs; ++i) used |= (limbs[i] != 0 ? 1U : 0U) << i;
  out.put(used);
  for (const __int128_t limb : limbs) {
    if (limb != 0) out.put(limb);
  }
}

template <std::size_t Limbs>
void read_limbs(std::array<__int128_t, Limbs>& limbs, std::uint64_t count, ByteReader& in) {
  const __int128_t most = __int128_t{count} << (mantissa_bits + limb_bits);
  const auto used = in.get<std::uint32_t>();
  for (std::size_t i = 0; i < Limbs; ++i) {
    limbs[i] = (used >> i & 1) != 0 ? in.get<__int128_t>() : 0;
    if (limbs[i] < -most || limbs[i] > most) throw std::runtime_error("a sum is out of range");
  }
}

}  // namespace

void Moments::add(double value) {
  const FixedPoint fixed = fixed_point_of(value);
  ++count_;
  add_at(sum_, fixed.digits, fixed.position);
  add_product(squares_, fixed, fixed);
}

void Moments::merge(const Moments& other) {
  count_ += other.count_;
  add_limbs(sum_, other.sum_);
  add_limbs(squares_, other.squares_);
}

double Moments::sum() const { return rounded_quotient(total_of(sum_), 1, fraction_bits); }

double Moments::mean() const { return rounded_quotient(total_of(sum_), count_, fraction_bits); }

double Moments::variance() const {
  const Integer count = count_;
  const Integer sum = total_of(sum_);
  return rounded_quotient(count * total_of(squares_) - sum * sum, count * (count - 1),
                          2 * fraction_bits);
}

void Moments::write(ByteWriter& out) const {
  out.put(count_);
  write_limbs(sum_, out);
  write_limbs(squares_, out);
}

Moments Moments::read(ByteReader& in) {
  Moments moments;
  moments.count_ = in.get<std::uint64_t>();
  if (moments.count_ > std::uint64_t{1} << 40) throw std::runtime_error("a count is out of range");
  read_limbs(moments.sum_, moments.count_, in);
  read_limbs(moments.squares_, moments.count_, in);
  return moments;
}

void Denominators::add(double numerator, double denominator) {
  add_product(products_, fixed_point_of(numerator), fixed_point_of(denominator));
  moments_.add(denominator);
}

void Denominators::merge(const Denominators& other) {
  moments_.merge(other.moments_);
  add_limbs(products_, other.products_);
}

double Denominators::ratio(const Moments& numerators) const {
  return rounded_quotient(total_of(numerators.sum_), total_of(moments_.sum_), 0);
}

double Denominators::variance_of_ratio(const Moments& numerators) const {
  const Integer count = moments_.count_;
  const Integer x = total_of(moments_.sum_);
  const Integer y = total_of(numerators.sum_);
  const Integer residuals = x * x * total_of(numerators.squares_) -
                            2 * x * y * total_of(products_) + y * y * total_of(moments_.squares_);
  return rounded_quotient(count * residuals, (count - 1) * x * x * x * x, 0);
}

void Denominators::write(ByteWriter& out) const {
  moments_.write(out);
  write_limbs(products_, out);
}

Denominators Denominators::read(ByteReader& in) {
  Denominators denominators;
  denominators.moments_ = Moments::read(in);
  read_limbs(denominators.products_, denominators.moments_.count_, in);
  return denominators;
}

}  // namespace faultline
