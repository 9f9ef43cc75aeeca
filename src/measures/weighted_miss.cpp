#include "measures/weighted_miss.hpp"

#include <algorithm>
#include <cmath>

#include "faultline/engine/rare.hpp"
#include "faultline/measures/results.hpp"
#include "faultline/random/portable_math.hpp"
#include "faultline/stats/intervals.hpp"

namespace faultline {
namespace {

/// Bounds the chance of misses that no trajectory met. Each could have had the greatest weight.
double unseen_chance(std::uint64_t trajectories) {
  return estimate_probability(0, trajectories).high / plain_share;
}

/// Whether, by Chernoff's bound, a Poisson count of that mean gets so high under once in 10,000.
bool is_too_many(double count, double mean) {
  return count > mean && count * portable::log(count / mean) - (count - mean) > 9.2;
}

/// Whether every weight is 1, as when misses are too common to need importance sampling.
bool is_unweighted(const Column& column) {
  const double sum = column.moments.sum();
  return sum > 0 && std::abs(effective_count(column).value - sum) < 1e-9 * sum;
}

}  // namespace

Estimate weighted_chance(const Column& column) {
  const Moments& moments = column.moments;
  Estimate chance = estimate_mean(moments);
  if (moments.count() > 0 && !(chance.standard_error > 0)) {
    const double unseen = unseen_chance(moments.count());
    chance = {.value = chance.value,
              .standard_error = 0,
              .low = chance.value - unseen,
              .high = chance.value + unseen};
  }
  return Bounds{0, 1}.clamp(chance);
}

Estimate effective_count(const Column& column) {
  const Moments& moments = column.moments;
  const auto count = static_cast<double>(moments.count());
  const double sum = moments.sum();
  if (sum == 0) return {0};
  const double scatter = count > 1 ? moments.variance() * (count - 1) : 0;
  return {sum * sum / (scatter + sum * sum / count)};
}

std::optional<double> MissBound::operator()(const Tally& tally) const {
  const Column& weights = tally.columns[weighted];
  const Moments& misses = tally.columns[plain].moments;
  if (misses.count() == 0 || is_unweighted(weights)) return std::nullopt;
  const Estimate tilted = weighted_chance(weights);
  const bool refuted = is_too_many(misses.sum(), tilted.high * static_cast<double>(misses.count()));
  const bool enough = effective_count(weights).value >= fewest_effective_misses;
  if (all_is_tilted && enough && !refuted) return std::nullopt;
  double most = estimate_probability(static_cast<std::uint64_t>(misses.sum()), misses.count()).high;
  // Misses that are more common than this would have shown under importance sampling too.
  if (!refuted) most = std::min(most, tilted.value + unseen_chance(misses.count()));
  return most > tilted.high ? std::optional(most) : std::nullopt;
}

bool miss_is_only_bounded(const Summary& summary) {
  const MeasureSummary* plain = summary.find("plain_miss_probability");
  if (plain == nullptr || plain->count == 0) return false;
  const Estimate& miss = summary.at("miss_probability").mean;
  return miss.is_lopsided() &&
         miss.high >= std::min(plain->mean.high, miss.value + unseen_chance(plain->count));
}

}  // namespace faultline
