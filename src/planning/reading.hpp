#pragma once

#include <span>
#include <string>
#include <vector>

#include "faultline/measures/measure.hpp"
#include "faultline/measures/summary.hpp"

namespace faultline::planning {

/// The sum and the number of one measure's values in some trajectories. For a ratio of sums they
/// are the sums of its numerators and of its denominators.
struct Batch {
  double sum = 0;
  double count = 0;
};

/// 1%, 2% and so on to 99%.
std::vector<double> every_percent();

/// What is known of one measure at one point.
struct Figure {
  std::string name;  // its path, such as time.lost
  std::string long_name;
  Quantity quantity = Quantity::number;
  double scale = 1;
  std::vector<Batch> batches{};  // task i is in batch i modulo their number
  Estimate mean{};
  double variance = undefined;        // what one trajectory adds to the error of the mean
  std::vector<Estimate> quantiles{};  // none, or those of summary_quantiles, or at every percent
  Bounds bounds{};
  double trajectories = 0;     // those that the measure applies to
  bool has_estimator = false;  // `mean` is then no mean, and does not follow from the batches

  [[nodiscard]] std::string units() const;

  /// The named quantiles that the figure holds, in ascending order.
  [[nodiscard]] std::span<const SummaryQuantile> levels() const;

  /// `which` is "mean", or a quantile such as "p99". One that was not kept is undefined.
  [[nodiscard]] Estimate statistic(std::string_view which) const;
};

/// This is the reason given for a point that a stopped study has not reached.
inline constexpr std::string_view not_sampled = "not sampled yet";

/// All that is kept of a point once it is sampled.
struct Reading {
  std::string reason;  // why it has no figures
  std::vector<Figure> figures{};
  std::string no_steady_state{};  // why the point starts new; write() leaves it out
  std::string overload{};  // why its cluster cannot carry the load; write() leaves it out too

  [[nodiscard]] bool valid() const { return reason.empty(); }

  /// If the point lacks the measure, nothing in the figure is defined.
  [[nodiscard]] const Figure& operator[](std::string_view name) const;

  void write(ByteWriter& out) const;
  static Reading read(ByteReader& in);
};

/// A new cluster has an advantage over one in its steady state, so the two cannot be ranked. This
/// stands in for a reading whose start is not of the kind of those that it would be ranked with.
Reading not_comparable(const Reading& reading);

/// What a variant's figures are worth beside those of its base, if only one of them starts new.
enum class StartBias { none, at_best, at_worst };

StartBias start_bias(const Reading& variant, const Reading& base);

/// "at best", "at worst" or nothing.
std::string bias_text(StartBias bias);

/// This stands in for a reading whose job was unfinished at the horizon in some trajectory.
Reading left_unfinished();

/// `b` less `a`, with an interval as if the two were independent. On the same trajectories they
/// move together, so it is wider than it need be.
Estimate unpaired_difference(const Estimate& a, const Estimate& b);

/// The mean of `b` less that of `a`, which were sampled on the same trajectories. The interval is
/// Student's, from the differences of their batches.
Estimate paired_difference(const Figure& a, const Figure& b);

/// Puts the problems in one line. It leaves out their places, which are in text that we generated.
std::string reason_of(const InputError& error);

}  // namespace faultline::planning
