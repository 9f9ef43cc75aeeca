#pragma once

#include <functional>
#include <span>
#include <variant>
#include <vector>

#include "faultline/random/stream.hpp"

namespace faultline {

// Distributions of a time, in hours.

struct Constant {
  double value = 0;
};

struct Exponential {
  double mean;
};

/// P(X > x) = exp(-(x / scale)^shape)
struct Weibull {
  double shape;
  double scale;

  static Weibull with_mean(double shape, double mean);
};

/// X = median * exp(sigma * Z), with Z standard normal
struct Lognormal {
  double sigma;
  double median;

  static Lognormal with_mean(double sigma, double mean);
};

/// Density proportional to x^(shape - 1) * exp(-x * shape / mean)
struct Gamma {
  double shape;
  double mean;
};

struct Uniform {
  double min;
  double max;
};

/// One of the values, each as likely as another.
struct Empirical {
  std::vector<double> values;
};

/// Variates that a callback makes on demand. Importance sampling puts this in the place of a
/// distribution, so that it tilts and weights only the draws that a trajectory uses.
struct Supplied {
  std::function<double()> next;
  double mean;  // of the distribution that it stands for
};

using Distribution =
    std::variant<Constant, Exponential, Weibull, Lognormal, Gamma, Uniform, Empirical, Supplied>;

/// A time that is drawn afresh whenever it is needed.
struct Delay {
  Distribution distribution;
  Purpose purpose{""};
};

double mean_of(const Distribution& distribution);
double standard_deviation_of(const Distribution& distribution);

/// Returns a lower bound on all variates.
double least_of(const Distribution& distribution);

/// Fills one batch (see batch.hpp) with independent variates.
void draw(const Distribution& distribution, Stream& stream, std::span<double> out);

}  // namespace faultline
