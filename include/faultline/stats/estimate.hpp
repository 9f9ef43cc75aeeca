#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

namespace faultline {

inline constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

/// An estimated value, with its standard error and 95% interval.
struct Estimate {
  double value = undefined;
  double standard_error = undefined;
  double low = undefined;
  double high = undefined;

  /// Whether either end of the interval is known.
  [[nodiscard]] bool has_interval() const { return !std::isnan(low) || !std::isnan(high); }

  /// How far the interval reaches from the value, on its longer side.
  [[nodiscard]] double margin() const { return std::max(high - value, value - low); }

  /// Whether the interval's two sides differ by more than rounding.
  [[nodiscard]] bool is_lopsided() const {
    return std::abs(high - value - (value - low)) > 1e-6 * margin() + 1e-14 * std::abs(value);
  }
};

/// The values that a quantity can take.
struct Bounds {
  double least = -std::numeric_limits<double>::infinity();
  double most = std::numeric_limits<double>::infinity();

  /// Cuts the interval to the bounds. Only rounding can put a value outside, and its interval then
  /// still holds it.
  [[nodiscard]] Estimate cut(Estimate estimate) const {
    estimate.low = std::max(estimate.low, std::min(least, estimate.value));
    estimate.high = std::min(estimate.high, std::max(most, estimate.value));
    return estimate;
  }

  /// Moves the value, as well as its interval, inside the bounds.
  [[nodiscard]] Estimate clamp(Estimate estimate) const {
    for (double* each : {&estimate.value, &estimate.low, &estimate.high}) {
      *each = std::clamp(*each, least, most);
    }
    return estimate;
  }

  /// The narrowest bounds that hold both these and the others.
  [[nodiscard]] Bounds joined(const Bounds& other) const {
    return {std::min(least, other.least), std::max(most, other.most)};
  }
};

}  // namespace faultline
