#include "planning/race.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "faultline/measures/dates.hpp"
#include "faultline/measures/load.hpp"
#include "planning/headline.hpp"
#include "planning/warnings.hpp"

namespace faultline::planning {
namespace {

using Candidates = std::vector<std::size_t>;

/// A 95% interval stretched so far errs on one side once in 2,000 times. The best candidate must
/// survive a test in every round.
constexpr double clearly = 1.7;

std::vector<std::uint64_t> round_sizes(const Base& base) {
  // A trajectory of many jobs costs more, and says more, than that of one.
  constexpr double many_jobs = 1000;
  const std::shared_ptr<const SharedModel>& shared = base.simulation->model.shared;
  const std::uint64_t shortest = shared && shared->expected_jobs > many_jobs ? 50 : 200;
  std::vector<std::uint64_t> sizes{base.trajectories()};
  while (sizes.front() >= 2 * shortest) sizes.insert(sizes.begin(), sizes.front() / 2);
  return sizes;
}

Design design_of(const Base& base, const Goal& goal) {
  Design design{.bases = {base.toml}, .measures = headline_measures(base), .batches = 50};
  design.measures.insert(design.measures.end(), {"completed", goal.objective.name()});
  for (const Requirement& each : goal.requirements)
    design.measures.push_back(each.statistic.name());
  return design;
}

/// Those that surely meet the requirements come first, then those that seem to, then the nearest.
std::size_t best_of(const Candidates& remaining, const std::vector<Reading>& readings,
                    const Goal& goal, double stretch) {
  const auto standing = [&](std::size_t candidate) {
    const Reading& reading = readings[candidate];
    return std::tuple(!goal.holds(reading, stretch), goal.shortfall(reading), goal.loss(reading));
  };
  return *std::min_element(remaining.begin(), remaining.end(),
                           [&](std::size_t a, std::size_t b) { return standing(a) < standing(b); });
}

bool may_prove_overloaded(const Reading& reading) {
  const Estimate growth = reading["cluster.backlog_growth"].mean;
  return reading["cluster.offered_load"].mean.value > 0 &&
         growth.value + clearly * growth.margin() > negligible_backlog_growth;
}

void eliminate(Candidates& remaining, const std::vector<Reading>& readings, const Goal& goal) {
  Candidates carried = remaining;
  std::erase_if(carried, [&](std::size_t each) { return may_prove_overloaded(readings[each]); });
  const std::size_t best = best_of(remaining, readings, goal, clearly);
  // Only a candidate that will stay in the race may put out those that are worse.
  const std::size_t leader = carried.empty() ? best : best_of(carried, readings, goal, clearly);
  const bool leader_is_safe = !carried.empty() && goal.holds(readings[leader], clearly);
  std::erase_if(remaining, [&](std::size_t candidate) {
    const Reading& reading = readings[candidate];
    return candidate != best &&
           (!goal.holds(reading, -clearly) ||
            (leader_is_safe && goal.is_worse(reading, readings[leader], clearly)));
  });
}

/// Without figures if the objective cannot rank it.
Reading screened(Reading reading, const Goal& goal) {
  if (!reading.overload.empty()) {
    return {.reason = std::string(overload_warning) + ": " + reading.overload,
            .overload = reading.overload};
  }
  if (goal.must_complete && reading["completed"].mean.value < 1) return left_unfinished();
  if (reading.valid() && std::isnan(goal.objective.of(reading).value)) {
    return {goal.objective.name() +
            " has no value in any trajectory; choose another optimize.objective"};
  }
  return reading;
}

}  // namespace

Race::Race(DesignRunner& runner, const Base& base, const Grid& grid, const Goal& goal)
    : readings(grid.size()), trajectories(grid.size()) {
  Candidates remaining(grid.size());
  std::iota(remaining.begin(), remaining.end(), 0);
  Design design = design_of(base, goal);
  // The confirmation has the first trajectories, so that running the winner repeats its figures.
  design.first = base.trajectories();
  for (const std::uint64_t size : round_sizes(base)) {
    design.trajectories = size;
    design.points.clear();
    for (const std::size_t each : remaining)
      design.points.push_back({.settings = grid.settings(each)});
    std::vector<Reading> round = runner.sample(design).readings;
    design.first += size;
    const bool some_steady = std::ranges::any_of(
        round, [](const Reading& each) { return each.valid() && each.no_steady_state.empty(); });
    for (std::size_t i = 0; i < remaining.size(); ++i) {
      if (some_steady && !round[i].no_steady_state.empty()) round[i] = not_comparable(round[i]);
      round[i] = screened(std::move(round[i]), goal);
      trajectories[remaining[i]] += round[i].valid() ? size : 0;
      readings[remaining[i]] = std::move(round[i]);
    }
    const std::size_t example = remaining.front();
    std::erase_if(remaining, [&](std::size_t each) { return !readings[each].valid(); });
    if (remaining.empty()) throw none_valid(base, "candidates", readings[example]);
    eliminate(remaining, readings, goal);
    if (remaining.size() == 1) break;
  }
  winner = best_of(remaining, readings, goal, 1);
  ties = static_cast<std::size_t>(
      std::count_if(remaining.begin(), remaining.end(), [&](std::size_t each) {
        return each != winner && goal.holds(readings[each], -1) &&
               !goal.is_worse(readings[each], readings[winner], 1);
      }));
  design.trajectories = base.trajectories();
  design.first = 0;
  design.points = {{.settings = grid.settings(winner)}};
  if (const JobSpec job = base.with(grid.settings(winner)).job; job.start && job.work) {
    design.measures.emplace_back(served_at);
    design.confidence = date_confidence;
  }
  confirmation = runner.sample(design).readings.front();
}

}  // namespace faultline::planning
