#include "planning/spread.hpp"

#include <algorithm>
#include <cmath>

#include "faultline/engine/drawn_model.hpp"
#include "faultline/measures/bounds.hpp"
#include "faultline/stats/intervals.hpp"

namespace faultline::planning {
namespace {

/// Over draws, each weighted by the trajectories that the measure applies to.
struct DrawSums {
  double trajectories_per_count = 1;  // not 1 for a ratio, whose batches count its denominators
  double draws = 0;
  double count = 0;
  double count_squared = 0;
  double sum = 0;      // about a value near the mean, which keeps the squares precise
  double squares = 0;  // of the draws' means
  double within = 0;

  void add(const Figure& figure, double origin, double sign) {
    const double n = figure.batches.front().count * trajectories_per_count;
    const double mean = figure.mean.value - origin;
    draws += sign;
    count += sign * n;
    count_squared += sign * n * n;
    sum += sign * n * mean;
    squares += sign * n * mean * mean;
    if (n > 1) within += sign * (n - 1) * figure.variance * (n / figure.trajectories);
  }

  [[nodiscard]] double mean() const { return sum / count; }
  [[nodiscard]] double chance() const { return within / (count - draws); }

  /// The means of draws also scatter by chance. One-way analysis of variance takes that out.
  [[nodiscard]] double ignorance() const {
    return (squares - sum * mean() - (draws - 1) * chance()) / (count - count_squared / count);
  }
  [[nodiscard]] double share() const { return ignorance() / (ignorance() + chance()); }
};

Estimate jackknifed(const DrawSums& all, const std::vector<const Figure*>& figures, double origin,
                    double (DrawSums::*statistic)() const) {
  const double value = (all.*statistic)();
  Moments pseudo_values;
  for (const Figure* figure : figures) {
    DrawSums others = all;
    others.add(*figure, origin, -1);
    const double pseudo_value = (all.draws - 1) * (value - (others.*statistic)());
    if (!(std::abs(pseudo_value) < 1e30)) return {value};
    pseudo_values.add(pseudo_value);
  }
  const Estimate noise = estimate_mean(pseudo_values);
  const double half_width = noise.high - noise.value;
  return {value, noise.standard_error, value - half_width, value + half_width};
}

}  // namespace

std::vector<DrawnInput> drawn_inputs(const Scenario& scenario, const Model& model,
                                     std::uint64_t draws) {
  DrawnModel drawn(scenario, model);
  std::vector<DrawnInput> inputs;
  for (std::uint64_t draw = 0; draw < draws; ++draw) {
    const std::span<const Variable> variables =
        drawn.draw({static_cast<std::uint64_t>(scenario.run.seed), draw}).variables();
    for (std::size_t i = 0; i < variables.size(); ++i) {
      if (draw == 0) {
        inputs.push_back({scenario.planning.priors[i].key,
                          variables[i].is_time() ? Quantity::time : Quantity::number});
      }
      inputs[i].values.push_back(variables[i].value());
    }
  }
  return inputs;
}

SpreadParts spread_parts(const std::vector<Reading>& draws, const std::string& measure) {
  std::vector<const Figure*> figures;
  for (const Reading& draw : draws) {
    if (!std::isnan(draw[measure].mean.value)) figures.push_back(&draw[measure]);
  }
  if (figures.empty()) return {};
  const double origin = figures.front()->mean.value;
  double trajectories = 0;
  double counted = 0;
  for (const Figure* figure : figures) {
    trajectories += figure->trajectories;
    counted += figure->batches.front().count;
  }
  DrawSums sums{.trajectories_per_count = trajectories / counted};
  Bounds bounds = figures.front()->bounds;
  for (const Figure* figure : figures) {
    sums.add(*figure, origin, 1);
    bounds = bounds.joined(figure->bounds);
  }
  Estimate mean = jackknifed(sums, figures, origin, &DrawSums::mean);
  for (double* each : {&mean.value, &mean.low, &mean.high}) *each += origin;
  if (figures.front()->quantity == Quantity::flag) {
    // It is never surer than as many independent trajectories, even if all agree.
    const Estimate independent =
        estimate_probability(static_cast<std::uint64_t>(std::round(mean.value * counted)),
                             static_cast<std::uint64_t>(counted));
    mean.low = std::min(mean.low, independent.low);
    mean.high = std::max(mean.high, independent.high);
  }
  return {within(bounds, figures.front()->quantity, mean),
          std::sqrt(std::max(sums.ignorance(), 0.0) + sums.chance()), std::sqrt(sums.chance()),
          Bounds{0, 1}.clamp(jackknifed(sums, figures, origin, &DrawSums::share))};
}

}  // namespace faultline::planning
