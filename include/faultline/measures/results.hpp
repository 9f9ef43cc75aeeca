#pragma once

#include <span>
#include <string>
#include <vector>

#include "faultline/measures/measure.hpp"
#include "faultline/measures/summary.hpp"

// These turn a tally into what is reported.

namespace faultline {

/// The mean of a measure, or what its estimator gives. The interval is not yet cut to its bounds.
Estimate estimate_of(const Measure& measure, const Column& column);

/// The same with the measure's safeguard.
Estimate estimate_of(const Measure& measure, const Tally& tally, std::size_t column);

/// `column` has a histogram or pooled values, with at least one value.
std::vector<Estimate> quantiles_of(const Measure& measure, const Column& column,
                                   std::span<const double> levels);

/// Whether the upper end for a `run.rare` miss is a bound that does not rely on importance
/// sampling.
bool miss_is_only_bounded(const Summary& summary);

/// Leaves the title, seed, `complete` and warnings to the caller.
Summary summarise(const Model& model, const Measures& measures, const Tally& tally);

/// A histogram small enough to plot, and quantiles at many levels.
struct DistributionTable {
  std::vector<double> edges;          // bin i is (edges[i], edges[i + 1]]; bin 0 also holds 0
  std::vector<std::uint64_t> counts;  // exact; of pooled values, their weight
  std::vector<double> levels;
  std::vector<Estimate> quantiles;
  std::vector<std::uint64_t>
      examples;  // trajectories at about those quantiles, unless values are pooled
};

/// `column` has a histogram or pooled values, with at least one value.
DistributionTable tabulate(const Measure& measure, const Column& column);

/// A probability against time.
struct Curve {
  std::string name;
  std::string long_name;
  std::string axis;
  std::string axis_long_name;
  std::vector<double> times{};
  std::vector<Estimate> probabilities{};
};

/// R(t), A(t) and, for a job with work, service reliability against deadline. They are curves of
/// the scenario's own `[job]`, so there are none without it.
std::vector<Curve> curves_of(const Model& model, const Measures& measures, const Tally& tally);

}  // namespace faultline
