#pragma once

#include <cstdint>
#include <vector>

#include "faultline/stats/histogram.hpp"
#include "faultline/stats/intervals.hpp"

namespace faultline {

/// The values of a histogram in sorted order, as far as its bins tell.
class OrderStatistics {
 public:
  explicit OrderStatistics(const Histogram& histogram);

  [[nodiscard]] std::uint64_t count() const { return up_to_.empty() ? 0 : up_to_.back(); }
  [[nodiscard]] double least() const { return least_.value; }
  [[nodiscard]] double greatest() const { return greatest_.value; }

  // The functions below need at least one value.

  /// The least value that a share `level` of the values do not exceed. Its interval is widened to
  /// the ends of the bins, so it holds at any resolution.
  [[nodiscard]] Estimate quantile(double level) const { return quantile(level, count()); }

  /// The same among `total` values, of which those that the histogram lacks are infinite. What
  /// would be infinite is undefined.
  [[nodiscard]] Estimate quantile(double level, std::uint64_t total) const;

  /// Each value is taken at the middle of its bin. The skewness is NaN if all are the same.
  [[nodiscard]] double skewness() const;

  /// A trajectory whose value is in the quantile's bin. At level 0 it has the least value.
  [[nodiscard]] std::uint64_t example_trajectory(double level) const;

  /// The most by which quantile() can differ from the same quantile of the raw values.
  [[nodiscard]] double resolution(double level) const;

  /// At most `most_steps` + 3 evenly spaced edges, from below `from` (or 0) to `to` or above, at
  /// which count_up_to is exact.
  [[nodiscard]] std::vector<double> edges(double from, double to, int most_steps,
                                          double least_step = 0) const;

  [[nodiscard]] std::uint64_t count_up_to(double edge) const;

 private:
  struct Bracket {
    double low;
    double guess;
    double high;
  };

  [[nodiscard]] std::size_t bin_of(std::uint64_t rank) const;
  [[nodiscard]] Bracket at_rank(std::uint64_t rank) const;

  std::vector<Histogram::Bin> bins_;
  std::vector<std::uint64_t> up_to_;  // values in bins 0 to i
  Histogram::Extreme least_;
  Histogram::Extreme greatest_;
  double width_;
};

}  // namespace faultline
