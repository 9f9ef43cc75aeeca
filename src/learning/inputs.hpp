#pragma once

#include <optional>
#include <string>
#include <vector>

#include "faultline/scenario/variable_scenario.hpp"
#include "learning/belief.hpp"

namespace faultline::learning {

/// An input's role decides which observations may update it.
enum class Role {
  rate,       // the key that gives a mode's rate
  hazard,     // any other key that affects the number of faults
  recovery,   // a time that each interruption or checkpoint costs
  step_time,  // workload.step_factor
  slowdown,   // today.slowdown
  other,
};

/// A key that can be learned from the past. A Belief describes its coordinate: the logarithm of its
/// value, or the value itself if that may be negative.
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

  /// Converts a coordinate to a value, clamped to the key's valid range.
  [[nodiscard]] double value_at(double coordinate) const;
};

using Inputs = std::vector<Input>;

/// Returns the inputs that have a prior, and those for which one may have to be assumed. `scenario`
/// must set today.slowdown, and workload.step_factor if that is to be learned.
Inputs inputs_of(const Scenario& scenario);

/// Returns the coordinates of the inputs' stated values.
std::vector<double> stated_point(const Inputs& inputs);

/// Returns the belief that the inputs' priors give. An input without a prior is exact.
Belief stated_belief(const Inputs& inputs);

/// Adds an error that the inputs `which` share. Its 95% range multiplies or divides a rate or a
/// time by `factor`, and their means do not change.
void widen(Belief& belief, const Inputs& inputs, const std::vector<std::size_t>& which,
           double factor);

}  // namespace faultline::learning
