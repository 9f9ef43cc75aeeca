#pragma once

#include <optional>

#include "faultline/stats/estimate.hpp"
#include "faultline/stats/tally.hpp"

// The statistics of `run.rare`.

namespace faultline {

/// Below this effective sample size, the weights that were seen say little about the others.
inline constexpr double fewest_effective_misses = 100;

/// The mean of the weights. If they have not varied, its interval allows for what was not seen.
Estimate weighted_chance(const Column& column);

/// Kish's effective sample size: the square of the sum over the sum of the squares.
Estimate effective_count(const Column& column);

/// An upper end for the chance of a miss that holds whatever importance sampling overlooks.
struct MissBound {
  // These are the tally's columns of the weighted and the plain miss.
  std::size_t weighted;
  std::size_t plain;

  bool all_is_tilted;  // importance sampling covers every source of chance in the model

  /// Returns nothing if the upper end of Student's interval will do.
  std::optional<double> operator()(const Tally& tally) const;
};

}  // namespace faultline
