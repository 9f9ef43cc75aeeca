#pragma once

#include "faultline/engine/service_model.hpp"

namespace faultline {

/// Walks forward through Steps.
class StepCursor {
 public:
  explicit StepCursor(const Steps& steps) : steps_(&steps) {}

  /// `monday` is the time of some Monday 00:00.
  void seek(double time, double monday) {
    index_ = 0;
    origin_ = round_ = 0;
    if (steps_->values.size() == 1) return;
    origin_ = steps_->lag + (steps_->follows_week ? monday : 0);
    round_ = std::floor((time - origin_) / steps_->period());
    const auto after = std::ranges::upper_bound(steps_->ends, time - round_begins());
    index_ = std::min(static_cast<std::size_t>(after - steps_->ends.begin()), last());
    advance_to(time);
  }

  void advance_to(double time) {
    while (end() <= time) {
      if (index_++ < last()) continue;
      index_ = 0;
      ++round_;
    }
  }

  [[nodiscard]] double value() const { return steps_->values[index_]; }
  [[nodiscard]] double end() const {
    return last() == 0 ? HUGE_VAL : round_begins() + steps_->ends[index_];
  }

 private:
  [[nodiscard]] std::size_t last() const { return steps_->values.size() - 1; }
  [[nodiscard]] double round_begins() const { return origin_ + round_ * steps_->period(); }

  const Steps* steps_;
  double origin_ = 0;
  double round_ = 0;
  std::size_t index_ = 0;
};

}  // namespace faultline
