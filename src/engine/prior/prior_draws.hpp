#pragma once

#include <span>
#include <vector>

#include "faultline/random/stream.hpp"
#include "faultline/scenario/variable_scenario.hpp"

namespace faultline {

/// Draws the values of a prior's keys. Each key and each shared cause has a stream of its own, so
/// two scenarios that have a line in common draw the same for it.
class PriorDraws {
 public:
  /// `variables` hold the stated values, one for each of `priors`.
  PriorDraws(const std::vector<PriorSpec>& priors, std::span<const Variable> variables);

  /// Another `attempt` gives values that are independent of these.
  void draw(TrajectoryKey key, std::uint64_t attempt, std::span<double> values);

  /// The value of a key so many standard deviations from its middle, or roughly so for `events`.
  [[nodiscard]] double at(std::size_t index, double deviations) const;

 private:
  enum class Law { gamma, lognormal, half_normal, normal };

  struct Loading {
    std::size_t cause;
    double weight;
  };

  struct Line {
    Purpose purpose;
    Law law = Law::gamma;
    double centre = 0;
    double spread = 0;  // of a gamma: the power of the rate that gives the value
    double events = 0;
    std::vector<Loading> shared{};
    double own_weight = 1;
  };

  static Line line_of(const PriorSpec& prior, const Variable& variable);

  std::vector<Line> lines_;
  std::vector<Purpose> causes_;
  std::vector<double> errors_;  // by cause
};

}  // namespace faultline
