#include "learning/counts.hpp"

#include <algorithm>
#include <cmath>

#include "faultline/engine/closed_form.hpp"
#include "faultline/random/portable_math.hpp"

namespace faultline::learning {
namespace {

// These two formulas ignore the time for which units are idle or in repair.

double failures_by_formula(const Mode& mode, double warmup, double hours) {
  if (!mode.lifetime) return 0;
  const double span = std::min(hours, mode.lifetime->mean());
  return mode.units() * mode.lifetime->hazard_over(mode.age + warmup, span) * hours / span *
         mode.mean_factor * mode.heat_factor * (mode.burst ? mode.burst->mean : 1);
}

double interruptions_by_formula(const Model& model, const Mode& mode, double hours) {
  const bool stops = mode.loses_work() || mode.of_network;
  return mode.impairs && !stops ? 0 : rate_in_job(model, mode) * (stops ? 1 : mode.found) * hours;
}

double by_formula(const Count& count, const Model& model, double hours) {
  double sum = 1e-30;  // not 0, because the caller takes the logarithm
  for (const std::size_t index : count.modes) {
    const Mode& mode = model.cluster.modes[index];
    sum += count.of_interruptions ? interruptions_by_formula(model, mode, hours)
                                  : failures_by_formula(mode, model.cluster.warmup, hours);
  }
  return sum;
}

double in_history(const Count& count, const Outcome& outcome) {
  std::uint64_t sum = 0;
  for (const std::size_t index : count.modes) {
    const ModeOutcome& mode = outcome.modes[index];
    sum += count.of_interruptions ? mode.interruptions : mode.failures;
  }
  return static_cast<double>(sum);
}

struct Sums {
  double count = 0;
  double values = 0;
  double squares = 0;

  void add(double value) { *this = {count + 1, values + value, squares + value * value}; }
  [[nodiscard]] double mean() const { return values / count; }
  [[nodiscard]] double variance() const {
    return std::max(0.0, squares - values * mean()) / (count - 1);
  }
};

/// A Poisson regression whose prior is the belief. An extra coordinate, after those of the inputs,
/// is a random effect that all modes share: more or fewer bad weeks than usual, or a drift.
class Regression {
 public:
  Regression(const Belief& before, std::vector<Count>& counts, PastRuns& past)
      : before_(before),
        counts_(counts),
        past_(past),
        shared_index_(before.size()),
        point_(before.mean) {
    point_.push_back(0);
    corrections_.resize(counts.size(), 1);
  }

  Belief solve() {
    // How long units are idle or in repair depends on the rates, so this takes a few rounds.
    constexpr int most_rounds = 12;
    for (int round = 1;; ++round) {
      if (round <= 2) find_slopes();
      find_mode();
      if (round == most_rounds) break;
      const std::vector<double> before = corrections_;
      compare_with_histories();
      const auto is_near = [](double a, double b) { return std::abs(a / b - 1) < 0.003; };
      if (round > 1 && std::ranges::equal(before, corrections_, is_near)) break;
    }
    return summary();
  }

 private:
  /// One Poisson observation: a count from the past, or the events that a prior is based on.
  struct Term {
    double seen;
    double expected;
    Sparse slopes;  // of the logarithm of `expected`
  };

  std::vector<double> logs_by_formula(const std::vector<double>& point) {
    const Model& model = past_.set(point);
    std::vector<double> logs;
    logs.reserve(counts_.size());
    for (const Count& count : counts_) {
      logs.push_back(portable::log(by_formula(count, model, past_.hours())));
    }
    return logs;
  }

  void find_slopes() {
    constexpr double step = 1e-5;
    const std::vector<double> here = logs_by_formula(point_);
    slopes_.assign(counts_.size(), {{shared_index_, 1}});
    gammas_.clear();
    for (std::size_t index = 0; index < shared_index_; ++index) {
      const Input& input = past_.inputs()[index];
      if (!input.sets_counts() || before_.variance(index) == 0) continue;
      std::vector<double> moved = point_;
      moved[index] += step;
      const std::vector<double> there = logs_by_formula(moved);
      for (std::size_t count = 0; count < counts_.size(); ++count) {
        const double slope = (there[count] - here[count]) / step;
        if (slope != 0) slopes_[count].push_back({index, slope});
      }
      if (there != here && is_gamma(index)) gammas_.push_back(index);
    }
  }

  /// Whether the input has a stated prior of `events` that has not been widened.
  [[nodiscard]] bool is_gamma(std::size_t index) const {
    constexpr double nearly_exact = 1e7;
    const Input& input = past_.inputs()[index];
    if (!input.prior || !input.prior->events || input.prior->events > nearly_exact) return false;
    const double stated = input.power_of_rate * input.power_of_rate / *input.prior->events;
    return before_.variance(index) < stated * (1 + slack);
  }

  std::vector<Term> terms() {
    const std::vector<double> logs = logs_by_formula(point_);
    std::vector<Term> all;
    for (std::size_t index = 0; index < counts_.size(); ++index) {
      Count& count = counts_[index];
      count.expected = corrections_[index] * portable::exp(logs[index] + point_[shared_index_]);
      all.push_back(
          {count.seen / count.dispersion, count.expected / count.dispersion, slopes_[index]});
    }
    for (const std::size_t index : gammas_) {
      const Input& input = past_.inputs()[index];
      const double events = *input.prior->events;
      const double rate =
          portable::exp((point_[index] - portable::log(input.stated.value)) / input.power_of_rate);
      all.push_back({events, events * rate, {{index, 1 / input.power_of_rate}}});
    }
    return all;
  }

  /// Returns the prior without its `events` parts, because those enter as Poisson terms.
  [[nodiscard]] Belief normal_part() const {
    constexpr double flat = 1e4;
    Belief belief(shared_index_ + 1);
    std::ranges::copy(before_.mean, belief.mean.begin());
    for (const Sparse& error : errors_) belief.add_error(error);
    for (const std::size_t index : gammas_) belief.isolate(index, flat);
    belief.isolate(shared_index_, shared_variance_);
    return belief;
  }

  /// Finds the posterior mode by iteratively reweighted least squares on the logarithms. Newton's
  /// method would overshoot where a count is far above its expectation.
  void find_mode() {
    constexpr int most_steps = 60;
    const Belief prior = normal_part();
    for (int step = 0; step < most_steps; ++step) {
      Belief belief = prior;
      for (const auto& [seen, expected, slopes] : terms()) {
        const double gap = seen > 0 ? portable::log(seen / expected) : -1;
        const double weight = std::abs(gap) > 1e-6 ? (seen - expected) / gap : expected;
        belief.observe(slopes, dot(slopes, point_) + gap, 1 / weight);
      }
      const bool settled = std::ranges::equal(
          point_, belief.mean, [](double a, double b) { return std::abs(a - b) < 1e-7; });
      point_ = belief.mean;
      if (settled) return;
    }
  }

  /// Corrects the formulas by simulating the past. Differences within sampling noise are ignored.
  void compare_with_histories() {
    const Model& model = past_.set(point_);
    std::vector<Sums> sums(counts_.size());
    Sums total;
    for (std::size_t history = past_.affordable(1000, 32); history > 0; --history) {
      const Outcome& outcome = past_.run(history);
      double all = 0;
      for (std::size_t index = 0; index < counts_.size(); ++index) {
        sums[index].add(in_history(counts_[index], outcome));
        all += in_history(counts_[index], outcome);
      }
      total.add(all);
    }
    const double noise = 3 * std::sqrt(2 / total.count);  // three relative errors of a variance
    double apart = 0;
    double pairs = total.mean() * total.mean();
    for (const Sums& own : sums) {
      apart += own.variance();
      pairs -= own.mean() * own.mean();
    }
    const bool shared =
        (model.cluster.bad_weeks || model.cluster.drift) && total.variance() > apart * (1 + noise);
    const double shared_excess = shared ? (total.variance() - apart) / pairs : 0;
    shared_variance_ = portable::log1p(shared_excess);
    for (std::size_t index = 0; index < counts_.size(); ++index) {
      const Sums& own = sums[index];
      if (own.values < 30) continue;
      const double formula = by_formula(counts_[index], model, past_.hours());
      const bool differs =
          std::abs(own.mean() - formula) > 3 * std::sqrt(own.variance() / own.count);
      corrections_[index] = differs ? own.mean() / formula : 1;
      const double dispersion = own.variance() / own.mean() - shared_excess * own.mean();
      counts_[index].dispersion =
          model.needs_general_loop && dispersion > 1 + noise ? dispersion : 1;
    }
  }

  /// Laplace's approximation: the curvature at the mode gives the variance, and the third
  /// derivative gives the shift from the mode to the mean.
  Belief summary() {
    const std::vector<Term> all = terms();
    Belief joint = normal_part();
    for (const Term& term : all) joint.observe(term.slopes, 0, 1 / term.expected);
    joint.mean = point_;
    for (const Term& term : all) {
      const Sparse gain = joint.covariance_with(term.slopes);
      std::vector<double> dense(joint.size());
      move_along(gain, 1, dense);
      move_along(gain, -term.expected * dot(term.slopes, dense) / 2, joint.mean);
    }
    Belief after(shared_index_);
    std::copy_n(joint.mean.begin(), shared_index_, after.mean.begin());
    for (Sparse& error : joint.errors()) {
      std::erase_if(error, [&](const Entry& entry) { return entry.index == shared_index_; });
      after.add_error(error);
    }
    return after;
  }

  const Belief& before_;
  const std::vector<Sparse> errors_ = before_.errors();
  std::vector<Count>& counts_;
  PastRuns& past_;
  std::size_t shared_index_;
  double shared_variance_ = 0;
  std::vector<double> point_;
  std::vector<Sparse> slopes_;       // by count
  std::vector<double> corrections_;  // by count
  std::vector<std::size_t> gammas_;  // the inputs whose priors are terms
};

}  // namespace

/// Anscombe's transform: the square root of a Poisson count has a standard deviation of a half.
double Count::surprise() const {
  const auto root = [&](double count) { return std::sqrt(count / dispersion + 3.0 / 8); };
  return 2 * std::abs(root(seen) - root(expected));
}

std::vector<Count> counts_of(const Scenario& scenario, PastRuns& past) {
  const TodaySpec& today = scenario.today.value();
  const Model& model = past.set(stated_point(past.inputs()));
  std::vector<Count> counts;
  Count rest{static_cast<double>(today.interruptions.value_or(0)), {}, true};
  for (std::size_t index = 0;
       index < model.cluster.modes.size() && model.cluster.modes[index].reported; ++index) {
    const Mode& mode = model.cluster.modes[index];
    if (!mode.lifetime || !today.failures || !today.failures->contains(mode.name)) {
      rest.modes.push_back(index);
      continue;
    }
    Count& count =
        counts.emplace_back(Count{static_cast<double>(today.failures->at(mode.name)), {index}});
    count.expected = by_formula(count, model, past.hours());
    // This mode's interruptions are taken off the total, so that they are not counted twice.
    rest.seen -= count.seen * interruptions_by_formula(model, mode, past.hours()) / count.expected;
  }
  rest.seen = std::max(rest.seen, 0.0);
  rest.expected = by_formula(rest, model, past.hours());
  if (today.interruptions && !rest.modes.empty()) counts.push_back(rest);
  return counts;
}

Belief after_counts(const Belief& before, std::vector<Count>& counts, PastRuns& past) {
  return Regression(before, counts, past).solve();
}

}  // namespace faultline::learning
