#include "faultline/stats/order_statistics.hpp"

#include <algorithm>
#include <cmath>

namespace faultline {

OrderStatistics::OrderStatistics(const Histogram& histogram)
    : bins_(histogram.bins()),
      least_(histogram.least()),
      greatest_(histogram.greatest()),
      width_(histogram.width()) {
  for (const Histogram::Bin& bin : bins_) up_to_.push_back(count() + bin.count);
}

static std::uint64_t rank_at_level(double level, std::uint64_t count) {
  // The factor undoes rounding, as in 0.07 * 100 = 7.000000000000001.
  const double rank = std::ceil(level * static_cast<double>(count) * (1 - 0x1p-50));
  return std::clamp<std::uint64_t>(static_cast<std::uint64_t>(rank), 1, count);
}

Estimate OrderStatistics::quantile(double level, std::uint64_t total) const {
  const std::uint64_t rank = rank_at_level(level, total);
  if (rank > count()) return {};
  const Ranks ranks = enclosing_ranks(total, level);
  const double low = ranks.low >= 1 ? at_rank(ranks.low).low : undefined;
  const double high = ranks.high <= count() ? at_rank(ranks.high).high : undefined;
  return {at_rank(rank).guess, (high - low) / (2 * z95), low, high};
}

double OrderStatistics::skewness() const {
  const auto mean_of = [&](const auto& function) {
    double sum = 0;
    for (const Histogram::Bin& bin : bins_) {
      sum += static_cast<double>(bin.count) * function((bin.low + bin.high) / 2 - least());
    }
    return sum / static_cast<double>(count());
  };
  const double mean = mean_of([](double x) { return x; });
  const double second = mean_of([&](double x) { return (x - mean) * (x - mean); });
  const double third = mean_of([&](double x) { return (x - mean) * (x - mean) * (x - mean); });
  return third / (second * std::sqrt(second));
}

std::uint64_t OrderStatistics::example_trajectory(double level) const {
  return bins_.at(bin_of(rank_at_level(level, count()))).example;
}

double OrderStatistics::resolution(double level) const {
  const Bracket bracket = at_rank(rank_at_level(level, count()));
  return std::max(bracket.high - bracket.guess, bracket.guess - bracket.low);
}

std::vector<double> OrderStatistics::edges(double from, double to, int most_steps,
                                           double least_step) const {
  const double span = to > from ? to - from : to > 0 ? to : 1;
  // The last term keeps the multiples of the step exact.
  const double wanted = std::max({span / most_steps, least_step, width_, to * 0x1p-50});
  int exponent = 0;
  const double fraction = std::frexp(wanted, &exponent);
  const double step = fraction == 0.5 ? wanted : std::ldexp(1.0, exponent);
  std::vector<double> result{std::max(0.0, std::ceil(from / step) - 1) * step};
  while (result.size() < 2 || result.back() < to) result.push_back(result.back() + step);
  return result;
}

std::uint64_t OrderStatistics::count_up_to(double edge) const {
  const auto beyond = std::partition_point(
      bins_.begin(), bins_.end(), [&](const Histogram::Bin& bin) { return bin.high <= edge; });
  return beyond == bins_.begin() ? 0 : up_to_[static_cast<std::size_t>(beyond - bins_.begin()) - 1];
}

std::size_t OrderStatistics::bin_of(std::uint64_t rank) const {
  return static_cast<std::size_t>(std::lower_bound(up_to_.begin(), up_to_.end(), rank) -
                                  up_to_.begin());
}

OrderStatistics::Bracket OrderStatistics::at_rank(std::uint64_t rank) const {
  if (rank <= least_.count) return {least(), least(), least()};
  if (rank + greatest_.count > count()) return {greatest(), greatest(), greatest()};
  const std::size_t index = bin_of(rank);
  const Histogram::Bin& bin = bins_[index];
  const double above = static_cast<double>(up_to_[index] - rank) /
                       static_cast<double>(std::max<std::uint64_t>(bin.count - 1, 1));
  return {bin.low, std::max(bin.low, bin.high - above * (bin.high - bin.low)), bin.high};
}

}  // namespace faultline
