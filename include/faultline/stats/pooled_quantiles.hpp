#pragma once

#include <cstdint>
#include <vector>

#include "faultline/stats/estimate.hpp"
#include "faultline/stats/pooled_histogram.hpp"

namespace faultline {

/// The distribution of pooled values, as far as their bins tell. There must be at least one value.
class PooledQuantiles {
 public:
  explicit PooledQuantiles(const PooledHistogram& histogram);

  /// The least value that a share `level` of the weight does not exceed, to within its bin.
  ///
  /// The interval is Woodruff's: Student's interval for the share of the weight up to that value,
  /// from the batches of trajectories, is read back through the distribution. It is widened to
  /// the edges of the bins. Its upper end is NaN if the sample cannot bound the quantile, and both
  /// ends are if only one batch has values.
  [[nodiscard]] Estimate quantile(double level) const;

  /// Edges of at most `most_bins` + 2 logarithmic bins that cover all values, at which
  /// weight_up_to is exact. If some values are zero, the first two edges are both 0.
  [[nodiscard]] std::vector<double> edges(std::size_t most_bins) const;

  [[nodiscard]] std::uint64_t weight_up_to(double edge) const;

 private:
  struct Bin {
    LogBins::Index index = 0;
    std::uint64_t up_to = 0;  // the weight in this bin and all lower ones
    double error = 0;         // the standard error of `up_to`, as a share of the whole weight
  };

  /// The ends of a quantile's bin, and where in the bin the quantile is taken to lie.
  struct Bracket {
    std::size_t bin;
    double low;
    double guess;
    double high;
  };

  [[nodiscard]] Bracket at_level(double level) const;

  std::vector<Bin> bins_;  // those that are occupied, in ascending order
  std::uint64_t values_;
  double least_;
  double greatest_;
  double student_ = undefined;  // the factor from a standard error to a 95% interval
};

}  // namespace faultline
