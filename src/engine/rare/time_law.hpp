#pragma once

#include <algorithm>
#include <optional>

#include "faultline/random/lifetime.hpp"
#include "faultline/random/portable_math.hpp"

namespace faultline {

/// A random time as a rising function of its cumulative hazard, which is a unit exponential. A tilt
/// acts on that hazard, and so works alike for every family, however long its tail.
class TimeLaw {
 public:
  static bool is_random(const Distribution& distribution) {
    const auto* lognormal = std::get_if<Lognormal>(&distribution);
    return !std::holds_alternative<Constant>(distribution) && mean_of(distribution) > 0 &&
           (lognormal == nullptr || lognormal->sigma >= 1e-3);
  }

  explicit TimeLaw(Distribution random) : distribution_(std::move(random)) {
    if (auto* empirical = std::get_if<Empirical>(&distribution_)) {
      std::sort(empirical->values.begin(), empirical->values.end());
    } else if (!std::holds_alternative<Uniform>(distribution_)) {
      unbounded_.emplace(distribution_);
    }
  }

  [[nodiscard]] double mean() const { return mean_; }
  [[nodiscard]] bool bounded() const { return !unbounded_; }

  [[nodiscard]] double time_at(double hazard) const {
    if (unbounded_) return unbounded_->age_at(hazard);
    const double level = -portable::expm1(-hazard);
    if (const auto* uniform = std::get_if<Uniform>(&distribution_)) {
      return uniform->min + (uniform->max - uniform->min) * level;
    }
    const std::vector<double>& values = std::get<Empirical>(distribution_).values;
    const auto rank = static_cast<std::size_t>(level * static_cast<double>(values.size()));
    return values[std::min(rank, values.size() - 1)];
  }

  /// The inverse of time_at(). It only aims a tilt, so it may be rough for a bounded distribution.
  [[nodiscard]] double hazard_at(double time) const {
    return std::min(unbounded_ ? unbounded_->cumulative_hazard(time) : time / mean_, 1e200);
  }

 private:
  Distribution distribution_;
  double mean_ = mean_of(distribution_);
  std::optional<Lifetime> unbounded_;
};

}  // namespace faultline
