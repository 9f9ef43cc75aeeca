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

  /// `time` must be random or constant.
  explicit TimeLaw(Distribution time) : distribution_(std::move(time)) {
    if (std::holds_alternative<Constant>(distribution_)) distribution_ = Empirical{{mean_}};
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

  /// The least hazard for which time_at() is `time` or more.
  [[nodiscard]] double hazard_at(double time) const {
    constexpr double endless = 1e200;
    if (unbounded_) return std::min(unbounded_->cumulative_hazard(time), endless);
    double level = 0;
    if (const auto* uniform = std::get_if<Uniform>(&distribution_)) {
      if (time > uniform->max) return endless;
      level = time > uniform->min ? (time - uniform->min) / (uniform->max - uniform->min) : 0;
    } else {
      const std::vector<double>& values = std::get<Empirical>(distribution_).values;
      level = static_cast<double>(std::ranges::lower_bound(values, time) - values.begin()) /
              static_cast<double>(values.size());
    }
    return level < 1 ? -portable::log1p(-level) : endless;
  }

 private:
  Distribution distribution_;
  double mean_ = mean_of(distribution_);
  std::optional<Lifetime> unbounded_;
};

}  // namespace faultline
