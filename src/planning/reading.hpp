#pragma once

#include <string>
#include <vector>

#include "faultline/measures/measure.hpp"
#include "faultline/stats/estimate.hpp"

namespace faultline::planning {

/// Of the values of one measure in some trajectories.
struct Batch {
  double sum = 0;
  double count = 0;
};

/// What is known of one measure at one point.
struct Figure {
  std::string name;  // its path, such as time.lost
  std::string long_name;
  Quantity quantity = Quantity::number;
  double scale = 1;
  std::vector<Batch> batches{};  // task i is in batch i modulo their number
  Estimate mean{};
  double variance = undefined;
  std::vector<Estimate> quantiles{};  // at the summary's levels; in a pool, at every percent
  Bounds bounds{};

  [[nodiscard]] std::string units() const;

  /// "mean", or one of "p01" to "p99" as in the summary.
  [[nodiscard]] Estimate statistic(std::string_view which) const;
};

/// The reason of a point that a stopped study has not reached.
inline constexpr std::string_view not_sampled = "not sampled yet";

/// All that is kept of a point once it is sampled.
struct Reading {
  std::string reason;  // why it has no figures
  std::vector<Figure> figures{};
  std::string no_steady_state{};  // why the point starts new; write() leaves it out

  [[nodiscard]] bool valid() const { return reason.empty(); }

  /// One with nothing defined if the point lacks the measure.
  [[nodiscard]] const Figure& operator[](std::string_view name) const;

  void write(ByteWriter& out) const;
  static Reading read(ByteReader& in);
};

/// A new cluster has an advantage over one in its steady state, so the two cannot be ranked. This
/// stands in for a reading whose start is not of the kind of those that it would be ranked with.
Reading not_comparable(const Reading& reading);

/// The measures whose quantiles are kept.
bool has_quantiles(std::string_view name);

/// The mean of `b` less that of `a`, which were sampled on the same trajectories. The interval is
/// Student's, from the differences of their batches.
Estimate paired_difference(const Figure& a, const Figure& b);

/// The problems in one line, without the places, which are not the user's.
std::string reason_of(const InputError& error);

}  // namespace faultline::planning
