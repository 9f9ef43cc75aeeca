// The work done is a single number, so it can constrain the inputs in only one direction: the one
// in which they change the work most. Approximate Bayesian computation finds their position along
// it.

#include "learning/progress.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "faultline/random/scalar_variates.hpp"

namespace faultline::learning {
namespace {

constexpr double furthest = 5;  // in standard deviations of the belief

/// Returns standard normals that depend only on `history`.
std::vector<double> normals(std::size_t count, std::uint64_t history) {
  SmallStream stream(mix(history ^ Purpose("inputs of the past").hash()));
  std::vector<double> values(count);
  for (double& value : values) value = standard_normal(stream);
  return values;
}

std::vector<double> point_at(const std::vector<double>& deviations,
                             const std::vector<Sparse>& errors, std::vector<double> mean) {
  for (std::size_t index = 0; index < errors.size(); ++index) {
    move_along(errors[index], deviations[index], mean);
  }
  return mean;
}

/// Returns how many more hours of work a simulated history did than the real job.
double surplus(PastRuns& past, std::uint64_t history) {
  return past.work_in(history) - past.work_done();
}

double quantile_of(std::vector<double> values, double level) {
  const auto at =
      values.begin() + static_cast<std::ptrdiff_t>(level * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), at, values.end());
  return *at;
}

/// Where the inputs lie along the line, in standard deviations of the belief.
struct Position {
  double mean = 0;
  double variance = 1;
};

struct Bracket {
  double from;
  double to;

  [[nodiscard]] double length() const { return to - from; }

  /// Returns the middle of one of `count` equal parts.
  [[nodiscard]] double at(std::size_t part, std::size_t count) const {
    return from + length() * (static_cast<double>(part) + 0.5) / static_cast<double>(count);
  }
};

class LineSearch {
 public:
  LineSearch(const Belief& belief, bool counts_govern, PastRuns& past)
      : belief_(belief), past_(past) {
    const auto is_fixed = [&](std::size_t index) {
      return counts_govern && past.inputs()[index].sets_counts();
    };
    errors_ = belief.errors(is_fixed);
    for (std::size_t index = 0; index < errors_.size(); ++index) {
      if (std::ranges::none_of(errors_[index], is_fixed, &Entry::index)) free_.push_back(index);
    }
  }

  /// Finds the direction in which more work is done. Returns false if no input affects the work.
  bool find_direction() {
    // Larger steps are tried too, because an input may matter only far out, where spares run short.
    return !free_.empty() &&
           (direction_from_slopes(1, belief_.mean) || direction_from_slopes(2, belief_.mean) ||
            direction_from_slopes(3.5, belief_.mean));
  }

  /// Finds the direction again at the posterior, where other inputs may matter more. Returns
  /// whether it changed.
  bool update_direction() {
    const std::vector<double> before = direction_;
    const std::vector<double> centre = point_at(found_, errors_, belief_.mean);
    // With many inputs, noise in the slopes would change the direction for ever, so turns are
    // limited.
    const int most_turns = free_.size() == 1 ? 0 : free_.size() <= 8 ? 4 : 1;
    if (++turns_ > most_turns ||
        (!direction_from_slopes(0.4, centre) && !direction_from_slopes(1, centre)))
      return false;
    return std::inner_product(before.begin(), before.end(), direction_.begin(), 0.0) < 0.998;
  }

  Belief locate() {
    constexpr int most_rounds = 8;
    Bracket bracket{lowest_useful_position(), furthest};
    for (int round = 0; round < most_rounds; ++round) {
      const Bracket before = std::exchange(bracket, narrowed(bracket));
      if (bracket.length() > 0.7 * before.length()) break;
    }
    const Position found = weigh(bracket);
    const std::vector<double> step =
        point_at(direction_, errors_, std::vector<double>(belief_.size()));
    Sparse line;
    for (std::size_t index = 0; index < step.size(); ++index) {
      if (step[index] != 0) line.push_back({index, step[index]});
    }
    Belief after = belief_;
    move_along(line, found.mean, after.mean);
    after.add_error(line, std::min(found.variance, 1.0) - 1);
    return after;
  }

 private:
  bool direction_from_slopes(double step, const std::vector<double>& centre) {
    const std::size_t pairs =
        std::clamp<std::size_t>(past_.affordable(8000, 0) / free_.size(), 4, 200);
    std::vector<double> slopes(errors_.size());
    double squares = 0;
    for (const std::size_t index : free_) {
      slopes[index] = slope_along(errors_[index], step, centre, pairs);
      squares += slopes[index] * slopes[index];
    }
    if (squares == 0) return false;
    for (double& slope : slopes) slope /= std::sqrt(squares);
    direction_ = std::move(slopes);
    return true;
  }

  /// Returns the slope from paired histories, or 0 if it is within their sampling noise.
  double slope_along(const Sparse& error, double step, const std::vector<double>& centre,
                     std::size_t pairs) {
    std::vector<double> gains(pairs);
    for (const double side : {-1, 1}) {
      std::vector<double> point = centre;
      move_along(error, side * step, point);
      past_.set(point);
      for (std::size_t pair = 0; pair < pairs; ++pair) gains[pair] += side * surplus(past_, pair);
    }
    double sum = 0;
    double squares = 0;
    for (const double gain : gains) {
      sum += gain;
      squares += gain * gain;
    }
    const double needed = std::min(4.0, 0.6 * static_cast<double>(pairs));
    return sum * sum > needed * squares ? sum : 0;
  }

  [[nodiscard]] std::vector<double> deviations_at(double position, std::uint64_t history) const {
    std::vector<double> deviations = normals(errors_.size(), history);
    double along = 0;
    for (std::size_t index = 0; index < errors_.size(); ++index) {
      along += direction_[index] * deviations[index];
    }
    for (std::size_t index = 0; index < errors_.size(); ++index) {
      deviations[index] += (position - along) * direction_[index];
    }
    return deviations;
  }

  double surplus_at(double position, std::uint64_t history) {
    past_.set(point_at(deviations_at(position, history), errors_, belief_.mean));
    return surplus(past_, history);
  }

  /// Returns the position below which all histories do far less work than the job. Those have many
  /// faults, so they are slow to sample as well as useless.
  double lowest_useful_position() {
    constexpr std::uint64_t tries = 16;
    for (int position = -2; position > -furthest; --position) {
      std::uint64_t history = 0;
      while (history < tries && surplus_at(position, history) < -3 * past_.reading_error())
        ++history;
      if (history == tries) return position;
    }
    return -furthest;
  }

  /// Cuts off the ends of the bracket at which all histories do worse than the job, or all do
  /// better.
  Bracket narrowed(Bracket bracket) {
    const std::size_t count = past_.affordable(300, 48);
    double first_as_good = bracket.to;
    double last_as_bad = bracket.from;
    for (std::size_t index = 0; index < count; ++index) {
      const double position = bracket.at(index, count);
      const double errors = surplus_at(position, next_history_++) / past_.reading_error();
      if (errors > -2) first_as_good = std::min(first_as_good, position);
      if (errors < 2) last_as_bad = position;
    }
    const auto [from, to] = std::minmax(first_as_good, last_as_bad);
    const double margin = (to - from) / 4 + 3 * bracket.length() / static_cast<double>(count);
    return {std::max(from - margin, -furthest), std::min(to + margin, furthest)};
  }

  /// Spreads histories evenly over the bracket, and weights each by the prior and by how close it
  /// comes to the job's work.
  Position weigh(Bracket bracket) {
    const std::size_t count = past_.affordable(4000, 160);
    std::vector<double> positions;
    std::vector<double> misses;
    for (std::size_t index = 0; index < count; ++index) {
      positions.push_back(bracket.at(index, count));
      misses.push_back(std::abs(surplus_at(positions.back(), next_history_++)));
    }
    const double nearest = std::max(0.03, 6 / static_cast<double>(count));
    const double tolerance = std::max(past_.reading_error(), quantile_of(misses, nearest));
    double weights = 0;
    Position sums{0, 0};
    found_.assign(errors_.size(), 0);
    for (std::size_t index = 0; index < count; ++index) {
      const double position = positions[index];
      const double miss = misses[index] / tolerance;
      const double weight = portable::exp(-std::min(600.0, position * position + miss * miss) / 2);
      weights += weight;
      const std::vector<double> deviations = deviations_at(position, next_history_ - count + index);
      for (const std::size_t error : free_) found_[error] += weight * deviations[error];
      sums = {sums.mean + weight * position, sums.variance + weight * position * position};
    }
    for (double& deviation : found_) deviation /= weights;
    const double mean = sums.mean / weights;
    const double spacing = bracket.length() / static_cast<double>(count);
    return {mean, std::max(sums.variance / weights - mean * mean, spacing * spacing)};
  }

  const Belief& belief_;
  PastRuns& past_;
  std::vector<Sparse> errors_;
  std::vector<std::size_t> free_;  // the indexes of the errors that the work may update
  std::vector<double> direction_;  // a unit vector, with an entry for each error
  std::vector<double> found_;      // the posterior mean of each error
  int turns_ = 0;
  std::uint64_t next_history_ = 1000;
};

}  // namespace

ProgressFit compare_progress(const Belief& belief, PastRuns& past) {
  const std::vector<Sparse> errors = belief.errors();
  std::vector<double> works;
  std::vector<double> surpluses;
  for (std::size_t history = past.affordable(1000, 48); history > 0; --history) {
    if (works.empty() || !errors.empty()) {
      past.set(point_at(normals(errors.size(), history), errors, belief.mean));
    }
    works.push_back(past.work_in(history));
    surpluses.push_back(works.back() - past.work_done());
  }
  ProgressFit fit{.usual = quantile_of(works, 0.5),
                  .shortfall = quantile_of(surpluses, 0.5),
                  .spread = (quantile_of(surpluses, 0.84) - quantile_of(surpluses, 0.16)) / 2};
  // A small sample misses the tails, so its margin is wider.
  const double margin = 3 * past.reading_error() + (works.size() < 400 ? fit.spread : 0);
  fit.explained = quantile_of(surpluses, 0.005) < margin && quantile_of(surpluses, 0.995) > -margin;
  return fit;
}

Belief after_progress(const Belief& before, bool counts_govern, PastRuns& past) {
  LineSearch search(before, counts_govern, past);
  if (!search.find_direction()) return before;
  Belief after = search.locate();
  while (search.update_direction()) after = search.locate();
  return after;
}

}  // namespace faultline::learning
