#pragma once

#include "faultline/planning/question.hpp"
#include "planning/reading.hpp"

namespace faultline::planning {

/// The mean or a quantile of a measure, as in "cost" or "completion_time.p99".
struct Statistic {
  std::string measure;
  std::string which = "mean";
  Quantity quantity = Quantity::number;

  [[nodiscard]] std::string name() const {
    return which == "mean" ? measure : measure + "." + which;
  }
  [[nodiscard]] Estimate of(const Reading& reading) const {
    return reading[measure].statistic(which);
  }
};

struct Requirement {
  Statistic statistic;
  bool at_least = true;
  double bound = 0;

  /// It is met at the worse end of the 95% interval, stretched `stretch` times: 0 is the estimate,
  /// and below 0 lies the better end.
  [[nodiscard]] bool holds(const Reading& reading, double stretch) const;

  /// How far the estimate falls short, as a share of the bound.
  [[nodiscard]] double shortfall(const Reading& reading) const;

  [[nodiscard]] std::string text() const;
};

/// What `faultline optimize` seeks.
struct Goal {
  /// Throws InputError.
  explicit Goal(const Base& base);

  /// Some requirement caps a time, a cost or a count, which grow as long as the job runs.
  [[nodiscard]] bool limits_a_total() const;

  /// With fewer, not even a flawless record shows that the required probabilities are met.
  [[nodiscard]] std::uint64_t fewest_trajectories() const;

  /// The objective, with the sign that makes less better. Infinite if it is undefined.
  [[nodiscard]] double loss(const Reading& reading) const;

  /// Of all requirements.
  [[nodiscard]] bool holds(const Reading& reading, double stretch) const;
  [[nodiscard]] double shortfall(const Reading& reading) const;

  /// `reading` is worse than `other` by more than their difference's interval, stretched.
  [[nodiscard]] bool is_worse(const Reading& reading, const Reading& other, double stretch) const;

  [[nodiscard]] std::string text() const;

  Statistic objective;
  bool maximise = false;
  std::vector<Requirement> requirements;
  bool must_complete = false;  // or a job that is cut off at the horizon would look quick and cheap
};

}  // namespace faultline::planning
