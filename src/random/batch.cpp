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

void exponentials(Stream& stream, double mean, double* out, std::size_t size) {
  std::array<std::uint64_t, batch::largest> bits;
  random_words(stream.engine(), bits.data(), size);
  const Lanes d;
  for (std::size_t i = 0; i < size; i += hn::Lanes(d)) {
    hn::StoreU(hn::Mul(log_kernel(d, uniform_kernel(d, &bits[i])), hn::Set(d, -mean)), d, out + i);
  }
}

/// Box and Muller's method: the first half of the bits gives radii, the second half angles.
void normals(Stream& stream, double* out, std::size_t size) {
  std::array<std::uint64_t, batch::largest> bits;
  random_words(stream.engine(), bits.data(), size);
  const Lanes d;
  const std::size_t half = size / 2;
  for (std::size_t i = 0; i < half; i += hn::Lanes(d)) {
    const auto radius =
        hn::Sqrt(hn::Mul(log_kernel(d, uniform_kernel(d, &bits[i])), hn::Set(d, -2.0)));
    auto sine = hn::Zero(d);
    auto cosine = hn::Zero(d);
    unit_circle_kernel(d, uniform_kernel(d, &bits[half + i]), sine, cosine);
    hn::StoreU(hn::Mul(radius, sine), d, out + i);
    hn::StoreU(hn::Mul(radius, cosine), d, out + half + i);
  }
}

void logs(double* values, std::size_t size) {
  const Lanes d;
  for (std::size_t i = 0; i < size; i += hn::Lanes(d)) {
    hn::StoreU(log_kernel(d, hn::LoadU(d, values + i)), d, values + i);
  }
}

void scaled_exps(double factor, double slope, double* values, std::size_t size) {
  const Lanes d;
  for (std::size_t i = 0; i < size; i += hn::Lanes(d)) {
    const auto exponent = hn::Mul(hn::LoadU(d, values + i), hn::Set(d, slope));
    hn::StoreU(hn::Mul(exp_kernel(d, exponent), hn::Set(d, factor)), d, values + i);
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
