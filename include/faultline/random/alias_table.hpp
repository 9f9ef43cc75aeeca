#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "faultline/random/stream.hpp"

namespace faultline {

/// Walker's alias method: picks index i in proportion to its weight, in constant time.
class AliasTable {
 public:
  AliasTable() = default;

  /// No weight may be negative, and at least one must be positive.
  explicit AliasTable(std::span<const double> weights);

  [[nodiscard]] std::uint32_t pick(std::uint64_t bits) const {
    const auto [index, rest] = choose(bits, static_cast<std::uint32_t>(slots_.size()));
    const Slot& slot = slots_[index];
    return slot.alias_and_own[slot.own.happens(rest) ? 1 : 0];
  }

 private:
  struct Slot {
    Chance own;
    std::array<std::uint32_t, 2> alias_and_own{};  // an array, as a branch would be mispredicted
  };

  std::vector<Slot> slots_;
};

}  // namespace faultline
