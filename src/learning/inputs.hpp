#pragma once

#include <optional>
#include <string>
#include <vector>

#include "faultline/scenario/variable_scenario.hpp"
#include "learning/belief.hpp"

namespace faultline::learning {

/// What an input does, which decides what may be learned of it from what.
enum class Role {
  rate,       // the key that gives a mode's rate
  hazard,     // another that bears on how many faults there are
  recovery,   // a time that each interruption or checkpoint costs
  step_time,  // workload.step_factor
  slowdown,   // today.slowdown
  other,
};

/// A key that the past may say something about. A Belief is about its coordinate, which is the
/// logarithm of its value unless that may be negative.
struct Input {
  std::string key;
  Role role = Role::other;
  std::optional<std::size_t> mode;
  Amount stated;
  std::optional<PriorSpec> prior;
  double least = 0;
  double most = 0;
  double power_of_rate = 1;

  [[nodiscard]] bool is_logarithmic() const {
    return !prior || !prior->low || prior->low->value >= 0;
  }
  [[nodiscard]] bool sets_counts() const { return role == Role::rate || role == Role::hazard; }

  [[nodiscard]] double coordinate_of(double value) const;

  /// Kept within what the key allows.
  [[nodiscard]] double value_at(double coordinate) const;
};

using Inputs = std::vector<Input>;

/// Those with a prior, and those that one may have to be assumed for. `scenario` gives
/// today.slowdown, and workload.step_factor if that is to be learned.
Inputs inputs_of(const Scenario& scenario);

/// The coordinates of their stated values.
std::vector<double> stated_point(const Inputs& inputs);

/// By their priors. One that has none is exact.
Belief stated_belief(const Inputs& inputs);

/// Adds an error that these inputs share, and that can multiply or divide a rate or a time by
/// `factor` within its 95% range. Their means stay.
void widen(Belief& belief, const Inputs& inputs, const std::vector<std::size_t>& which,
           double factor);

}  // namespace faultline::learning
