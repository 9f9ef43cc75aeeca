#pragma once

#include <limits>

namespace faultline {

inline constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

/// With its standard error and 95% interval.
struct Estimate {
  double value = undefined;
  double standard_error = undefined;
  double low = undefined;
  double high = undefined;
};

}  // namespace faultline
