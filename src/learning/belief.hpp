#pragma once

#include <cstddef>
#include <functional>
#include <vector>

namespace faultline::learning {

/// One nonzero entry of a sparse vector.
struct Entry {
  std::size_t index;
  double value;
};
using Sparse = std::vector<Entry>;

double dot(const Sparse& a, const std::vector<double>& b);

/// Adds `times` the vector `step` to `point`.
void move_along(const Sparse& step, double times, std::vector<double>& point);

/// A multivariate normal distribution. Its covariance may be singular, as some inputs are exact.
class Belief {
 public:
  /// All means and variances start at 0.
  explicit Belief(std::size_t size) : mean(size), covariance_(size * size) {}

  [[nodiscard]] std::size_t size() const { return mean.size(); }
  [[nodiscard]] double covariance(std::size_t a, std::size_t b) const {
    return covariance_[a * size() + b];
  }
  [[nodiscard]] double variance(std::size_t index) const { return covariance(index, index); }
  [[nodiscard]] double correlation(std::size_t a, std::size_t b) const;

  /// Returns the covariance of each coordinate with the weighted sum.
  [[nodiscard]] Sparse covariance_with(const Sparse& weights) const;

  /// Adds a normal error along `step` with that variance. A negative variance removes uncertainty.
  void add_error(const Sparse& step, double variance = 1);

  /// Makes a coordinate independent of the others, and gives it that variance.
  void isolate(std::size_t index, double variance);

  /// Conditions on a measurement of the weighted sum, whose error has that variance.
  void observe(const Sparse& weights, double measured, double variance);

  /// Returns the columns of the Cholesky factor: independent errors that add up to this
  /// distribution. The leading columns hold all the variance of the coordinates for which `first`
  /// is true.
  [[nodiscard]] std::vector<Sparse> errors(
      const std::function<bool(std::size_t)>& first = nullptr) const;

  std::vector<double> mean;

 private:
  std::vector<double> covariance_;
};

}  // namespace faultline::learning
