#include "planning/race.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "planning/present.hpp"

namespace faultline::planning {
namespace {

using Field = std::vector<std::size_t>;

/// A 95% interval stretched so far errs on one side once in 2,000 times. The best candidate must
/// survive a test in every round.
constexpr double clearly = 1.7;

std::vector<std::uint64_t> round_sizes(std::uint64_t last) {
  constexpr std::uint64_t shortest = 200;
  std::vector<std::uint64_t> sizes{last};
  while (sizes.front() >= 2 * shortest) sizes.insert(sizes.begin(), sizes.front() / 2);
  return sizes;
}

Stage stage_of(const Base& base, const Goal& goal) {
  Stage stage{{base.toml}, {}, 0, headline_measures(), 50};
  stage.measures.insert(stage.measures.end(), {"completed", goal.objective.measure});
  for (const Requirement& each : goal.requirements)
    stage.measures.push_back(each.statistic.measure);
  return stage;
}

/// Those that surely meet the requirements come first, then those that seem to, then the nearest.
std::size_t best_of(const Field& field, const std::vector<Reading>& readings, const Goal& goal,
                    double stretch) {
  const auto standing = [&](std::size_t candidate) {
    const Reading& reading = readings[candidate];
    return std::tuple(!goal.holds(reading, stretch), goal.shortfall(reading), goal.loss(reading));
  };
  return *std::min_element(field.begin(), field.end(),
                           [&](std::size_t a, std::size_t b) { return standing(a) < standing(b); });
}

void thin(Field& field, const std::vector<Reading>& readings, const Goal& goal) {
  const std::size_t leader = best_of(field, readings, goal, clearly);
  const bool leader_is_safe = goal.holds(readings[leader], clearly);
  std::erase_if(field, [&](std::size_t candidate) {
    const Reading& reading = readings[candidate];
    return candidate != leader &&
           (!goal.holds(reading, -clearly) ||
            (leader_is_safe && goal.is_worse(reading, readings[leader], clearly)));
  });
}

/// Without figures if the objective cannot rank it.
Reading screened(Reading reading, const Goal& goal) {
  if (goal.must_complete && reading["completed"].mean.value < 1) {
    return {"work left at run.horizon in some trajectories; raise that"};
  }
  if (reading.valid() && std::isnan(goal.objective.of(reading).value)) {
    return {goal.objective.name() +
            " has no value in any trajectory; choose another optimize.objective"};
  }
  return reading;
}

}  // namespace

Race::Race(Laboratory& laboratory, const Base& base, const Grid& grid, const Goal& goal)
    : readings(grid.size()), trajectories(grid.size()) {
  Field field(grid.size());
  std::iota(field.begin(), field.end(), 0);
  Stage stage = stage_of(base, goal);
  // The confirmation has the first trajectories, so that running the winner repeats its figures.
  std::uint64_t first = base.trajectories();
  for (const std::uint64_t size : round_sizes(base.trajectories())) {
    stage.trajectories = size;
    stage.points.clear();
    for (const std::size_t each : field) stage.points.push_back({grid.settings(each), 0, first});
    first += size;
    std::vector<Reading> round = laboratory.sample(stage);
    const bool some_steady = std::ranges::any_of(
        round, [](const Reading& each) { return each.valid() && each.no_steady_state.empty(); });
    for (std::size_t i = 0; i < field.size(); ++i) {
      if (some_steady && !round[i].no_steady_state.empty()) round[i] = not_comparable(round[i]);
      round[i] = screened(std::move(round[i]), goal);
      trajectories[field[i]] += round[i].valid() ? size : 0;
      readings[field[i]] = std::move(round[i]);
    }
    const std::size_t example = field.front();
    std::erase_if(field, [&](std::size_t each) { return !readings[each].valid(); });
    if (field.empty()) throw none_valid(base, "candidates", readings[example]);
    thin(field, readings, goal);
    if (field.size() == 1) break;
  }
  winner = best_of(field, readings, goal, 1);
  ties = static_cast<std::size_t>(std::count_if(field.begin(), field.end(), [&](std::size_t each) {
    return each != winner && goal.holds(readings[each], -1) &&
           !goal.is_worse(readings[each], readings[winner], 1);
  }));
  stage.trajectories = base.trajectories();
  stage.points = {{grid.settings(winner)}};
  confirmation = laboratory.sample(stage).front();
}

}  // namespace faultline::planning
