#pragma once

#include <cmath>

#include "faultline/random/portable_math.hpp"
#include "faultline/random/stream.hpp"

// Variates for a stream that gives only one or two, where a batch would be wasted.

namespace faultline {

/// Draws a standard normal by Marsaglia's polar method.
inline double standard_normal(SmallStream& stream) {
  while (true) {
    const double x = 2 * open_uniform(stream()) - 1;
    const double y = 2 * open_uniform(stream()) - 1;
    const double square = x * x + y * y;
    if (square < 1) return x * std::sqrt(-2 * portable::log(square) / square);
  }
}

/// Draws a gamma variate of mean 1 by Marsaglia and Tsang's method. The shape must be at least 1.
inline double unit_gamma(double shape, SmallStream& stream) {
  const double base = shape - 1.0 / 3;
  const double step = 1 / std::sqrt(9 * base);
  while (true) {
    const double z = standard_normal(stream);
    const double root = 1 + step * z;
    const double cube = root * root * root;
    const double chance = open_uniform(stream());
    if (cube > 0 && (chance < 1 - 0.0331 * z * z * z * z ||
                     portable::log(chance) < z * z / 2 + base * (1 - cube + portable::log(cube)))) {
      return base * cube / shape;
    }
  }
}

}  // namespace faultline
