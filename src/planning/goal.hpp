#pragma once

#include "faultline/planning/question.hpp"
#include "planning/reading.hpp"

namespace faultline::planning {

/// The mean or a quantile of a measure, as in "cost" or "jobs.small.queue_time.p95".
struct Statistic {
  std::string measure;
  std::string which = "mean";
  Quantity quantity = Quantity::number;
  Better better = Better::less;
  bool is_ratio = false;

  /// Finds the statistic that a user has named. Throws BadValue.
  static Statistic called(std::string_view text, const Scenario& scenario,
                          const Measures& measures);

  [[nodiscard]] std::string name() const {
    return which == "mean" ? measure : measure + "." + which;
  }
  [[nodiscard]] Estimate of(const Reading& reading) const {
    return reading[measure].statistic(which);
  }

  /// Its value in `to` less that in `from`. Only a difference of means has a paired interval.
  [[nodiscard]] Estimate change(const Reading& from, const Reading& to) const;
};

struct Requirement {
  Statistic statistic;
  bool at_least = true;
  double bound = 0;

  /// Reads a text such as "completion_time.p99 <= 54 d". Throws BadValue.
  static Requirement from(const std::string& text, const Scenario& scenario,
                          const Measures& measures);

  /// Whether it is met at `stretch` times the distance from the estimate to the worse end of its
  /// 95% interval. So 0 tests the estimate itself, and -1 the better end.
  [[nodiscard]] bool holds(const Reading& reading, double stretch) const;

  /// How far the estimate falls short, as a share of the bound.
  [[nodiscard]] double shortfall(const Reading& reading) const;

  [[nodiscard]] std::string text() const;
};

/// Fewer trajectories than this cannot show that a chance is at most `risk`, even if none fails.
std::uint64_t fewest_to_show(double risk);

/// What `faultline optimize` seeks.
struct Goal {
  /// Throws InputError.
  explicit Goal(const Base& base);

  /// Whether some requirement caps a time, a cost or a count, which grow as long as the job runs.
  [[nodiscard]] bool limits_a_total() const;

  /// Fewer trajectories than this cannot show a required probability, even if none of them fails.
  [[nodiscard]] std::uint64_t fewest_trajectories() const;

  /// The objective, with the sign that makes less better. It is infinite if undefined.
  [[nodiscard]] double loss(const Reading& reading) const;

  // These two cover all requirements.
  [[nodiscard]] bool holds(const Reading& reading, double stretch) const;
  [[nodiscard]] double shortfall(const Reading& reading) const;

  /// Whether `reading` is worse than `other` by over `stretch` times their difference's margin.
  [[nodiscard]] bool is_worse(const Reading& reading, const Reading& other, double stretch) const;

  [[nodiscard]] std::string text() const;

  Statistic objective;
  std::vector<Requirement> requirements;
  std::vector<std::string> headline;  // the measures that are shown beside those of the goal

  /// Without this, a job that is cut off at the horizon would look quick and cheap.
  bool must_complete = false;
};

}  // namespace faultline::planning
