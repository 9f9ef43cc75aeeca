#include "learning/belief.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace faultline::learning {

double dot(const Sparse& a, const std::vector<double>& b) {
  double sum = 0;
  for (const auto& [index, value] : a) sum += value * b[index];
  return sum;
}

void move_along(const Sparse& step, double times, std::vector<double>& point) {
  for (const auto& [index, value] : step) point[index] += times * value;
}

double Belief::correlation(std::size_t a, std::size_t b) const {
  const double product = variance(a) * variance(b);
  return product > 0 ? covariance(a, b) / std::sqrt(product) : 0;
}

Sparse Belief::covariance_with(const Sparse& weights) const {
  std::vector<double> sums(size());
  for (const auto& [row, weight] : weights) {
    for (std::size_t index = 0; index < size(); ++index) {
      sums[index] += weight * covariance(row, index);
    }
  }
  Sparse result;
  for (std::size_t index = 0; index < size(); ++index) {
    if (sums[index] != 0) result.push_back({index, sums[index]});
  }
  return result;
}

void Belief::add_error(const Sparse& step, double variance) {
  for (const Entry& row : step) {
    for (const Entry& column : step) {
      covariance_[row.index * size() + column.index] += variance * row.value * column.value;
    }
    double& own = covariance_[row.index * (size() + 1)];
    own = std::max(own, 0.0);
  }
}

void Belief::isolate(std::size_t index, double variance) {
  for (std::size_t other = 0; other < size(); ++other) {
    covariance_[index * size() + other] = covariance_[other * size() + index] = 0;
  }
  covariance_[index * (size() + 1)] = variance;
}

void Belief::observe(const Sparse& weights, double measured, double variance) {
  const Sparse gain = covariance_with(weights);
  std::vector<double> dense(size());
  move_along(gain, 1, dense);
  const double total = dot(weights, dense) + variance;
  move_along(gain, (measured - dot(weights, mean)) / total, mean);
  add_error(gain, -1 / total);
}

std::vector<Sparse> Belief::errors(const std::function<bool(std::size_t)>& first) const {
  constexpr double rounding = 1e-6;
  std::vector<std::size_t> order(size());
  std::iota(order.begin(), order.end(), 0);
  if (first) std::stable_partition(order.begin(), order.end(), first);
  Belief rest = *this;
  std::vector<Sparse> steps;
  for (const std::size_t pivot : order) {
    const double own = rest.variance(pivot);
    if (own > rounding * variance(pivot)) {
      rest.add_error(steps.emplace_back(rest.covariance_with({{pivot, 1 / std::sqrt(own)}})), -1);
    }
    rest.isolate(pivot, 0);
  }
  return steps;
}

}  // namespace faultline::learning
