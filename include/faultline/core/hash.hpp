#pragma once

#include <cstdint>
#include <string_view>

namespace faultline {

/// A bijection in which each input bit affects every output bit (SplitMix64's finaliser).
constexpr std::uint64_t mix(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

/// 2^64 divided by the golden ratio: its multiples are spread evenly.
inline constexpr std::uint64_t golden_step = 0x9e3779b97f4a7c15;

/// This hash is the same on every platform and in every release, unlike std::hash.
constexpr std::uint64_t stable_hash(std::string_view text) {
  std::uint64_t hash = text.size();
  for (const char byte : text) hash = mix(hash + golden_step + static_cast<unsigned char>(byte));
  return hash;
}

}  // namespace faultline
