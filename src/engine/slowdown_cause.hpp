#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "faultline/random/stream.hpp"

namespace faultline {

/// One of the factors whose product is the time that an hour of work takes.
struct SlowdownCause {
  double factor = 1;
  std::optional<std::uint32_t> mode{};  // that is to blame
};

/// How much each mode has to do with a slowdown that several share. Blaming one of them at random,
/// in proportion, gives the same means as sharing it out, at a cost that does not grow with them.
class ModeShares {
 public:
  explicit ModeShares(std::size_t modes) : weights_(modes) {}

  void restart() {
    std::fill(weights_.begin(), weights_.end(), 0);
    total_ = 0;
  }

  /// Weights are whole numbers, so that taking one away again leaves nothing behind.
  void add(std::uint32_t mode, std::int64_t weight) {
    weights_[mode] += weight;
    total_ += weight;
  }

  /// Draws a mode in proportion to its weight, or none in proportion to the weight of `others`.
  [[nodiscard]] std::optional<std::uint32_t> pick(Stream& stream, std::uint64_t others = 0) const {
    if (total_ == 0) return std::nullopt;
    const std::uint64_t all = static_cast<std::uint64_t>(total_) + others;
    auto place = static_cast<std::int64_t>(stream.next() % all);
    if (place >= total_) return std::nullopt;
    std::uint32_t mode = 0;
    while ((place -= weights_[mode]) >= 0) ++mode;
    return mode;
  }

 private:
  std::vector<std::int64_t> weights_;
  std::int64_t total_ = 0;
};

}  // namespace faultline
