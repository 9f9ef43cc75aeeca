#include "planning/stopping_rule.hpp"

#include <algorithm>
#include <cmath>

#include "faultline/core/arithmetic.hpp"
#include "planning/spread.hpp"

namespace faultline::planning {
namespace {

Precision precision_of_draws(const PrecisionSpec& goal, const DesignState& state) {
  std::vector<Reading> draws;
  for (std::size_t i = 0; i + 1 < state.points.size(); ++i)
    draws.push_back(state.points[i].reading);
  const SpreadParts parts = spread_parts(draws, goal.measure);
  // The pool is tested as a run is, which tells whether rare values have been seen often enough.
  if (state.points.back().precision_met != precision_text(goal)) {
    return Precision::needs_more_trajectories;
  }
  if (parts.mean.margin() <= half_width_of(goal)) return Precision::reached;
  // More trajectories shrink only the part of the error that is chance within the draws.
  constexpr double negligible = 0.05;
  const auto trajectories = static_cast<double>(state.trajectories * draws.size());
  const double by_chance = parts.chance * parts.chance / trajectories;
  return by_chance < negligible * parts.mean.standard_error * parts.mean.standard_error
             ? Precision::needs_more_draws
             : Precision::needs_more_trajectories;
}

}  // namespace

std::uint64_t next_test(const Design& design, std::uint64_t done) {
  constexpr std::uint64_t least = 2;  // for a variance
  std::uint64_t test = std::max(least, divide_up(PrecisionGoal::next_test(0), design.sharing()));
  // The steps are those of a run. Where each pass has to begin again they double, which at most
  // doubles the work.
  while (test <= done)
    test += design.keeps_tallies(test) ? std::max<std::uint64_t>(test / 5, 1) : test;
  return test;
}

Precision precision_of(const Design& design, const DesignState& state) {
  const PrecisionSpec& goal = design.precision.value();
  const auto is_valid = [](const FinishedPoint& point) { return !point.reading.figures.empty(); };
  if (std::ranges::none_of(state.points, is_valid)) return Precision::reached;
  if (design.of_draws) return precision_of_draws(goal, state);

  const Figure& first = state.points.front().reading[goal.measure];
  bool any_has_value = false;
  for (const FinishedPoint& point : state.points) {
    const Figure& figure = point.reading[goal.measure];
    if (std::isnan(figure.mean.value)) continue;  // such a point must not hold up the others
    any_has_value = true;
    if (point.precision_met != precision_text(goal) ||
        (design.batches > 0 && &figure != &first &&
         paired_difference(first, figure).margin() > half_width_of(goal))) {
      return Precision::needs_more_trajectories;
    }
  }
  return any_has_value ? Precision::reached : Precision::needs_more_trajectories;
}

}  // namespace faultline::planning
