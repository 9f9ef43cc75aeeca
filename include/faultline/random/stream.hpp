#pragma once

#include <pcg_random.hpp>

#include <cstdint>
#include <string_view>

#include "faultline/core/hash.hpp"

namespace faultline {

/// The seed and the index, which together determine every random number of a trajectory.
struct TrajectoryKey {
  std::uint64_t seed = 0;
  std::uint64_t index = 0;
};

/// Names a source of randomness. Each has its own stream, so changing one leaves the others alone.
class Purpose {
 public:
  constexpr explicit Purpose(std::string_view name) : hash_(stable_hash(name)) {}
  [[nodiscard]] constexpr std::uint64_t hash() const { return hash_; }

 private:
  std::uint64_t hash_;
};

/// The random bits of one purpose in one trajectory.
class Stream {
 public:
  /// pcg64, with access to the internals that jumping ahead needs.
  struct Engine : pcg64 {
    using pcg64::engine;
    using pcg64::increment;
    using pcg64::multiplier;
    __uint128_t& state() { return state_; }
  };

  Stream() = default;

  /// PCG's state and increment are both hashed, as streams that differ in only one correlate.
  Stream(TrajectoryKey key, Purpose purpose)
      : engine_(__uint128_t{word(key, purpose, 1)} << 64 | word(key, purpose, 2),
                __uint128_t{word(key, purpose, 3)} << 64 | word(key, purpose, 4)) {}

  std::uint64_t next() { return engine_(); }

  Engine& engine() { return engine_; }

 private:
  static std::uint64_t word(TrajectoryKey key, Purpose purpose, std::uint64_t lane) {
    return mix(mix(mix(key.seed + lane * golden_step) ^ purpose.hash()) ^ key.index);
  }

  Engine engine_;
};

/// A stream of only eight bytes, for when thousands are needed and each gives a few numbers.
using SmallStream = pcg64_oneseq_once_insecure;

/// Returns a uniform on the open interval (0, 1), so that its logarithm is finite.
inline double open_uniform(std::uint64_t bits) {
  return (static_cast<double>(static_cast<std::int64_t>(bits >> 12)) + 0.5) * 0x1p-52;
}

/// A uniform choice among `count` things, and the uniform bits that the choice left unused.
struct Choice {
  std::uint32_t index;
  std::uint64_t rest;
};

inline Choice choose(std::uint64_t bits, std::uint32_t count) {
  const auto product = static_cast<__uint128_t>(bits) * count;
  return {static_cast<std::uint32_t>(product >> 64), static_cast<std::uint64_t>(product)};
}

/// A probability that is tested against random bits, with no conversion to floating point.
class Chance {
 public:
  constexpr explicit Chance(double probability = 1)
      : threshold_(static_cast<std::uint64_t>(probability * 0x1p63)) {}

  [[nodiscard]] constexpr bool happens(std::uint64_t bits) const { return bits >> 1 < threshold_; }

 private:
  std::uint64_t threshold_;
};

}  // namespace faultline
