#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>

#include "faultline/random/stream.hpp"

/// Variates made with the widest SIMD instructions of the CPU, and the same bits on all of them.
/// Every span's size is a multiple of `smallest`, and at most `largest`.
namespace faultline::batch {

inline constexpr std::size_t smallest = 16;
inline constexpr std::size_t largest = 64;

/// Batches start small and grow, because the unused rest of a trajectory's last batch is wasted.
constexpr std::size_t size_after(std::size_t previous) {
  return std::clamp(2 * previous, smallest, largest);
}

/// Fills `out` with what calls of Stream::next() would give. Its size may be up to 2 * `largest`.
void words(Stream& stream, std::span<std::uint64_t> out);

void exponential(Stream& stream, double mean, std::span<double> out);
void normal(Stream& stream, std::span<double> out);

/// Replaces each x with factor * exp(slope * x).
void scaled_exp(double factor, double slope, std::span<double> values);

/// Replaces each x > 0 with factor * x^power.
void scaled_power(double factor, double power, std::span<double> values);

/// Returns the instruction set in use, such as "AVX2".
std::string instruction_set();

}  // namespace faultline::batch
