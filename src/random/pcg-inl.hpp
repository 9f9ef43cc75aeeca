// Runs several steps of pcg64 at once, because one at a time they take a fifth of a plain run. k
// steps lead from state s to m^k s + (1 + m + ... + m^(k-1)) c, so each SIMD lane can jump ahead on
// its own. Highway includes this file once for each target, hence the toggling guard.
#if defined(FAULTLINE_PCG_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef FAULTLINE_PCG_INL
#undef FAULTLINE_PCG_INL
#else
#define FAULTLINE_PCG_INL
#endif

#include <hwy/highway.h>

#include <array>

#include "faultline/random/stream.hpp"

HWY_BEFORE_NAMESPACE();
namespace faultline::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

#if HWY_TARGET <= HWY_AVX2  // x86 with four lanes or more; fewer would not beat the library

using Words = hn::CappedTag<std::uint64_t, 8>;
using WordVector = hn::Vec<Words>;
constexpr std::size_t word_lanes = hn::MaxLanes(Words{});

/// A number of 128 bits in each lane.
struct WideVector {
  WordVector low;
  WordVector high;
};

/// Jump-ahead constants. Lane i holds the one for i + 1 steps.
struct Jumps {
  std::array<std::uint64_t, word_lanes> low{};
  std::array<std::uint64_t, word_lanes> high{};
  __uint128_t last = 0;
};

constexpr Jumps jumps_from(__uint128_t value, __uint128_t added) {
  Jumps jumps;
  for (std::size_t lane = 0; lane < word_lanes; ++lane) {
    jumps.last = value = value * Stream::Engine::multiplier() + added;
    jumps.low[lane] = static_cast<std::uint64_t>(value);
    jumps.high[lane] = static_cast<std::uint64_t>(value >> 64);
  }
  return jumps;
}

HWY_INLINE WideVector load(const Jumps& jumps) {
  return {hn::LoadU(Words{}, jumps.low.data()), hn::LoadU(Words{}, jumps.high.data())};
}

HWY_INLINE WideVector in_all_lanes(__uint128_t value) {
  return {hn::Set(Words{}, static_cast<std::uint64_t>(value)),
          hn::Set(Words{}, static_cast<std::uint64_t>(value >> 64))};
}

HWY_INLINE WordVector upper(WordVector x) { return hn::ShiftRight<32>(x); }

/// Multiplies the lower 32 bits of each lane.
HWY_INLINE WordVector product(WordVector a, WordVector b) {
  const hn::Repartition<std::uint32_t, Words> halves;
  return hn::MulEven(hn::BitCast(halves, a), hn::BitCast(halves, b));
}

/// Returns a b + c, by long multiplication in digits of 32 bits.
HWY_INLINE WideVector multiply_add(WideVector a, WideVector b, WideVector c) {
  const WordVector digit = hn::Set(Words{}, UINT32_MAX);
  const WordVector first = product(a.low, b.low) + (c.low & digit);
  const WordVector partial = product(upper(a.low), b.low) + upper(first) + upper(c.low);
  const WordVector second = product(a.low, upper(b.low)) + (partial & digit);
  const WordVector third = product(upper(a.low), upper(b.low)) + product(a.low, b.high) +
                           product(a.high, b.low) + upper(partial) + upper(second);
  const WordVector fourth = product(a.low, upper(b.high)) + product(upper(a.low), b.high) +
                            product(a.high, upper(b.low)) + product(upper(a.high), b.low);
  return {(first & digit) | hn::ShiftLeft<32>(second), third + hn::ShiftLeft<32>(fourth) + c.high};
}

/// PCG's output function XSL RR.
HWY_INLINE WordVector output(WideVector state) {
  const WordVector folded = state.low ^ state.high;
  const WordVector turns = hn::ShiftRight<58>(state.high);
  return (folded >> turns) |
         (folded << hn::AndNot(turns - hn::Set(Words{}, 1), hn::Set(Words{}, 63)));
}

inline void random_words(Stream::Engine& engine, std::uint64_t* out, std::size_t size) {
  static constexpr Jumps of_state = jumps_from(1, 0);
  static constexpr Jumps of_increment = jumps_from(0, 1);
  const __uint128_t increment = of_increment.last * engine.increment();
  WideVector first = multiply_add(
      in_all_lanes(engine.state()), load(of_state),
      multiply_add(in_all_lanes(engine.increment()), load(of_increment), in_all_lanes(0)));
  WideVector second = multiply_add(first, in_all_lanes(of_state.last), in_all_lanes(increment));
  // Two vectors take turns, so that neither step waits for the one before it.
  const WideVector factor = in_all_lanes(of_state.last * of_state.last);
  const WideVector added = in_all_lanes(increment * (of_state.last + 1));
  for (std::size_t i = 0;;) {
    hn::StoreU(output(first), Words{}, out + i);
    hn::StoreU(output(second), Words{}, out + i + word_lanes);
    if ((i += 2 * word_lanes) == size) break;
    first = multiply_add(first, factor, added);
    second = multiply_add(second, factor, added);
  }
  engine.state() = __uint128_t{hn::ExtractLane(second.high, word_lanes - 1)} << 64 |
                   hn::ExtractLane(second.low, word_lanes - 1);
}

#else

inline void random_words(Stream::Engine& engine, std::uint64_t* out, std::size_t size) {
  Stream::Engine local = engine;  // stays in registers; the original might alias `out`
  for (std::size_t i = 0; i < size; ++i) out[i] = local();
  engine = local;
}

#endif

}  // namespace faultline::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
