#pragma once

#include <array>

#include "faultline/random/batch.hpp"
#include "faultline/random/distribution.hpp"

namespace faultline {

/// Hands out the variates of one distribution and purpose singly, and makes them in batches.
class VariateStream {
 public:
  /// `distribution` must outlive the stream.
  VariateStream(const Distribution& distribution, Purpose purpose);
  explicit VariateStream(const Delay& delay) : VariateStream(delay.distribution, delay.purpose) {}

  /// Restarting is cheap, because the stream is seeded only at the first draw.
  void restart(TrajectoryKey key) {
    if (step_ == 0) return;
    key_ = key;
    position_ = size_ = 0;
  }

  double next() {
    prepare();
    const double value = peek();
    skip();
    return value;
  }

  // These are the three steps of next().
  void prepare() {
    if (position_ == size_) [[unlikely]] {
      refill();
    }
  }
  [[nodiscard]] double peek() const { return values_[position_]; }
  void skip() { position_ += step_; }

 private:
  void refill();

  std::size_t position_ = 0;
  std::size_t size_ = 0;
  std::size_t step_ = 1;  // 0 for a constant, which then needs no branch of its own
  std::array<double, batch::largest> values_{};
  const Distribution* distribution_;
  Purpose purpose_;
  TrajectoryKey key_;
  Stream stream_;
};

}  // namespace faultline
