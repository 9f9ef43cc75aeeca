#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

namespace faultline {

inline constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

/// With its standard error and 95% interval.
struct Estimate {
  double value = undefined;
  double standard_error = undefined;
  double low = undefined;
  double high = undefined;

  /// How far the interval reaches from the value, on its longer side.
  [[nodiscard]] double margin() const { return std::max(high - value, value - low); }

  /// Its two sides differ by more than rounding.
  [[nodiscard]] bool is_lopsided() const {
    return std::abs(high - value - (value - low)) > 1e-6 * margin() + 1e-14 * std::abs(value);
  }
};

/// The values that a quantity can take.
struct Bounds {
  double least = -std::numeric_limits<double>::infinity();
  double most = std::numeric_limits<double>::infinity();

  /// Cuts off what is impossible. Only rounding can put a value outside, and its interval then
  /// still holds it.
  [[nodiscard]] Estimate cut(Estimate estimate) const {
    estimate.low = std::max(estimate.low, std::min(least, estimate.value));
    estimate.high = std::min(estimate.high, std::max(most, estimate.value));
    return estimate;
  }

  /// Moves the value inside too.
  [[nodiscard]] Estimate clamp(Estimate estimate) const {
    for (double* each : {&estimate.value, &estimate.low, &estimate.high}) {
      *each = std::clamp(*each, least, most);
    }
    return estimate;
  }

  /// The narrowest that hold both.
  [[nodiscard]] Bounds joined(const Bounds& other) const {
    return {std::min(least, other.least), std::max(most, other.most)};
  }
};

}  // namespace faultline
