#pragma once

#include <cstddef>
#include <functional>
#include <vector>

namespace faultline::learning {

/// The entries of a vector that are not 0.
struct Entry {
  std::size_t index;
  double value;
};
using Sparse = std::vector<Entry>;

double dot(const Sparse& a, const std::vector<double>& b);

/// Adds `times` the vector `step`.
void move_along(const Sparse& step, double times, std::vector<double>& point);

/// A normal distribution of several numbers, which may be exact or depend on one another.
class Belief {
 public:
  /// All are 0, and exact.
  explicit Belief(std::size_t size) : mean(size), covariance_(size * size) {}

  [[nodiscard]] std::size_t size() const { return mean.size(); }
  [[nodiscard]] double covariance(std::size_t a, std::size_t b) const {
    return covariance_[a * size() + b];
  }
  [[nodiscard]] double variance(std::size_t index) const { return covariance(index, index); }
  [[nodiscard]] double correlation(std::size_t a, std::size_t b) const;

  /// The covariance of each number with the weighted sum.
  [[nodiscard]] Sparse covariance_with(const Sparse& weights) const;

  /// Adds a normal error along `step`, with that variance; a negative one takes doubt away.
  void add_error(const Sparse& step, double variance = 1);

  /// Makes a number independent of the others, and gives it that variance.
  void isolate(std::size_t index, double variance);

  /// Conditions on a measurement of the weighted sum, whose error has that variance.
  void observe(const Sparse& weights, double measured, double variance);

  /// Steps that give this distribution if each is taken a standard normal number of times: the
  /// columns of Cholesky's factor. The first of them hold all the doubt of the numbers `first`.
  [[nodiscard]] std::vector<Sparse> errors(
      const std::function<bool(std::size_t)>& first = nullptr) const;

  std::vector<double> mean;

 private:
  std::vector<double> covariance_;
};

}  // namespace faultline::learning
