#include "faultline/random/batch.hpp"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "random/batch.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "random/kernels-inl.hpp"
#include "random/pcg-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace faultline::HWY_NAMESPACE {

// Half the smallest batch, so that the two halves of any batch are whole vectors.
using Lanes = hn::CappedTag<double, batch::smallest / 2>;

// Each step of a function is a loop of its own. The CPU overlaps many short chains of dependent
// operations, but only a few long ones.

/// Sets `out` to `factor` times the logarithms of the vectors that `at(i)` gives.
template <class At>
HWY_INLINE void scaled_logs(double factor, At at, double* out, std::size_t size) {
  const Lanes d;
  std::array<double, batch::largest> exponents;
  for (std::size_t i = 0; i < size; i += hn::Lanes(d)) {
    auto s = hn::Zero(d);
    auto e = hn::Zero(d);
    reduce_for_log(d, at(i), s, e);
    hn::StoreU(s, d, out + i);
    hn::StoreU(e, d, &exponents[i]);
  }
  for (std::size_t i = 0; i < size; i += hn::Lanes(d)) {
    const auto log = log_series(d, hn::LoadU(d, out + i), hn::LoadU(d, &exponents[i]));
    hn::StoreU(hn::Mul(log, hn::Set(d, factor)), d, out + i);
  }
}

void exponentials(Stream& stream, double mean, double* out, std::size_t size) {
  std::array<std::uint64_t, batch::largest> bits;
  random_words(stream.engine(), bits.data(), size);
  const auto uniform = [&](std::size_t i) HWY_ATTR { return uniform_kernel(Lanes{}, &bits[i]); };
  scaled_logs(-mean, uniform, out, size);
}

/// Box and Muller's method: the first half of the bits gives radii, the second half angles.
void normals(Stream& stream, double* out, std::size_t size) {
  std::array<std::uint64_t, batch::largest> bits;
  random_words(stream.engine(), bits.data(), size);
  const Lanes d;
  const std::size_t half = size / 2;
  const auto uniform = [&](std::size_t i) HWY_ATTR { return uniform_kernel(d, &bits[i]); };
  scaled_logs(-2, uniform, out, half);
  for (std::size_t i = 0; i < half; i += hn::Lanes(d)) {
    const auto radius = hn::Sqrt(hn::LoadU(d, out + i));
    auto sine = hn::Zero(d);
    auto cosine = hn::Zero(d);
    unit_circle_kernel(d, uniform(half + i), sine, cosine);
    hn::StoreU(hn::Mul(radius, sine), d, out + i);
    hn::StoreU(hn::Mul(radius, cosine), d, out + half + i);
  }
}

void logs(double* values, std::size_t size) {
  const auto value = [&](std::size_t i) HWY_ATTR { return hn::LoadU(Lanes{}, values + i); };
  scaled_logs(1, value, values, size);
}

void scaled_exps(double factor, double slope, double* values, std::size_t size) {
  const Lanes d;
  std::array<double, batch::largest> powers;
  for (std::size_t i = 0; i < size; i += hn::Lanes(d)) {
    auto r = hn::Zero(d);
    auto two_to_k = hn::Zero(d);
    reduce_for_exp(d, hn::Mul(hn::LoadU(d, values + i), hn::Set(d, slope)), r, two_to_k);
    hn::StoreU(r, d, values + i);
    hn::StoreU(two_to_k, d, &powers[i]);
  }
  for (std::size_t i = 0; i < size; i += hn::Lanes(d)) {
    const auto exp = exp_series(d, hn::LoadU(d, values + i), hn::LoadU(d, &powers[i]));
    hn::StoreU(hn::Mul(exp, hn::Set(d, factor)), d, values + i);
  }
}

const char* target_name() { return hwy::TargetName(HWY_TARGET); }

}  // namespace faultline::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace faultline {

HWY_EXPORT(random_words);
HWY_EXPORT(exponentials);
HWY_EXPORT(normals);
HWY_EXPORT(logs);
HWY_EXPORT(scaled_exps);
HWY_EXPORT(target_name);

void batch::words(Stream& stream, std::span<std::uint64_t> out) {
  HWY_DYNAMIC_DISPATCH(random_words)(stream.engine(), out.data(), out.size());
}

void batch::exponential(Stream& stream, double mean, std::span<double> out) {
  HWY_DYNAMIC_DISPATCH(exponentials)(stream, mean, out.data(), out.size());
}

void batch::normal(Stream& stream, std::span<double> out) {
  HWY_DYNAMIC_DISPATCH(normals)(stream, out.data(), out.size());
}

void batch::scaled_exp(double factor, double slope, std::span<double> values) {
  HWY_DYNAMIC_DISPATCH(scaled_exps)(factor, slope, values.data(), values.size());
}

void batch::scaled_power(double factor, double power, std::span<double> values) {
  HWY_DYNAMIC_DISPATCH(logs)(values.data(), values.size());
  scaled_exp(factor, power, values);
}

std::string batch::instruction_set() { return HWY_DYNAMIC_DISPATCH(target_name)(); }

}  // namespace faultline
#endif
