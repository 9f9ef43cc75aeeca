#pragma once

#include <string>
#include <vector>

#include "faultline/measures/measure.hpp"
#include "faultline/measures/summary.hpp"

// From a tally to what is reported.

namespace faultline {

/// Its interval is not yet cut to the measure's bounds.
Estimate estimate_of(const Measure& measure, const Column& column);

/// The same with the measure's safeguard.
Estimate estimate_of(const Measure& measure, const Tally& tally, std::size_t column);

/// With `run.rare`: the upper end for the miss is a bound that does not rely on the tilt.
bool miss_is_only_bounded(const Summary& summary);

/// Leaves the title, seed, `complete` and warnings to the caller.
Summary summarise(const Model& model, const Measures& measures, const Tally& tally);

/// A histogram small enough to plot, and quantiles at many levels.
struct DistributionTable {
  std::vector<double> edges;          // bin i is (edges[i], edges[i + 1]]; bin 0 also holds 0
  std::vector<std::uint64_t> counts;  // exact
  std::vector<double> levels;
  std::vector<Estimate> quantiles;
  std::vector<std::uint64_t> examples;  // trajectories at about those quantiles
};

/// `column` has a histogram with at least one value.
DistributionTable tabulate(const Measure& measure, const Column& column);

/// A probability against time.
struct Curve {
  std::string name;
  std::string long_name;
  std::string axis;
  std::string axis_long_name;
  std::vector<double> times;
  std::vector<Estimate> probabilities;
};

/// R(t), A(t) and, for a job with work, service reliability against deadline.
std::vector<Curve> curves_of(const Model& model, const Measures& measures, const Tally& tally);

}  // namespace faultline
