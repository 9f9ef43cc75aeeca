#include "learning/inputs.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "faultline/core/limits.hpp"
#include "faultline/random/portable_math.hpp"

namespace faultline::learning {
namespace {

/// Whole numbers cannot be varied smoothly, and the other excluded keys do not affect the past.
bool can_learn(const Variable& variable) {
  const std::set<std::string> tables{"job", "run", "cost", "sla", "today"};
  const std::string& name = variable.path.back();
  return !variable.is_whole() && name != "age" && name != "tokens" &&
         (!tables.contains(variable.path.front()) || name == "slowdown");
}

Role role_of(const Variable& variable) {
  const std::set<std::string> tables{"lemons", "bad_weeks", "drift", "heat"};
  const std::set<std::string> keys{"lifetime", "idle_factor", "lemon_factor", "burst", "spread"};
  const bool affects_hazard =
      variable.mode ? keys.contains(variable.path[2]) : tables.contains(variable.path.front());
  return affects_hazard ? Role::hazard : Role::other;
}

/// A time may be a constant or a distribution, so this adds every key that could scale it.
void add_recovery_times(const std::string& table, std::map<std::string, Role>& roles) {
  for (const char* time : {".detect", ".diagnose", ".restart"}) {
    for (const char* part : {"", ".mean", ".median", ".scale"}) {
      roles[table + time + part] = Role::recovery;
    }
  }
}

/// Returns the keys for which a prior may have to be assumed, whether or not the scenario has them.
std::map<std::string, Role> suspects_in(const Scenario& scenario) {
  std::map<std::string, Role> roles{{"today.slowdown", Role::slowdown},
                                    {"checkpoint.cost", Role::recovery}};
  if (scenario.learns_step_time()) roles["workload.step_factor"] = Role::step_time;
  add_recovery_times("recovery", roles);
  for (const FailureSpec& mode : scenario.failures) {
    if (!mode.rate_key().empty()) roles[mode.rate_key()] = Role::rate;
    if (mode.detect || mode.diagnose || mode.restart) add_recovery_times(mode.key(), roles);
  }
  return roles;
}

struct Normal {
  double mean;
  double deviation;
};

Normal normal_prior_of(const Input& input) {
  const double stated = input.coordinate_of(input.stated.value);
  if (!input.prior) return {stated, 0};
  if (const std::optional<double> events = input.prior->events) {
    return {stated - input.power_of_rate / (2 * *events), input.power_of_rate / std::sqrt(*events)};
  }
  double low = input.prior->low->value;
  double high = input.prior->high->value;
  if (input.is_logarithmic()) {
    // A lognormal with the same median and upper end stands in for a half-normal.
    low = portable::log(low > 0 ? low : 0.09 * high);
    high = portable::log(high);
  }
  return {(low + high) / 2, (high - low) / (2 * range_end)};
}

}  // namespace

double Input::coordinate_of(double value) const {
  return is_logarithmic() ? portable::log(std::max(value, 1e-300)) : value;
}

double Input::value_at(double coordinate) const {
  const double smallest = stated.is_time ? std::max(least, limits::shortest_hours) : least;
  return std::clamp(is_logarithmic() ? portable::exp(coordinate) : coordinate, smallest, most);
}

Inputs inputs_of(const Scenario& scenario) {
  const std::map<std::string, Role> suspects = suspects_in(scenario);
  std::map<std::string, std::optional<PriorSpec>> priors;
  for (const auto& [key, role] : suspects) priors[key];
  for (const PriorSpec& prior : scenario.planning.priors) priors[prior.key] = prior;

  VariableScenario varied(scenario);
  Inputs inputs;
  for (const auto& [key, prior] : priors) {
    const std::optional<Variable> variable = varied.variable(key);
    if (!variable || !can_learn(*variable)) continue;
    const bool is_zero = prior && prior->high ? prior->low->value == 0 && prior->high->value == 0
                                              : variable->value() == 0;
    // A value that the workload supplies cannot be learned, because it would be derived again.
    const auto suspect = suspects.find(key);
    const bool is_step = suspect != suspects.end() && suspect->second == Role::step_time;
    if (is_zero || (scenario.derived.contains(key) && !is_step)) continue;
    inputs.push_back({.key = key,
                      .role = suspect != suspects.end() ? suspect->second : role_of(*variable),
                      .mode = variable->mode,
                      .stated = {variable->value(), variable->is_time()},
                      .prior = prior,
                      .least = variable->least,
                      .most = variable->most,
                      .power_of_rate = variable->power_of_rate()});
  }
  return inputs;
}

std::vector<double> stated_point(const Inputs& inputs) {
  std::vector<double> point;
  for (const Input& input : inputs) point.push_back(input.coordinate_of(input.stated.value));
  return point;
}

Belief stated_belief(const Inputs& inputs) {
  Belief belief(inputs.size());
  std::map<std::string, Sparse> shared_errors;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const auto [mean, deviation] = normal_prior_of(inputs[index]);
    belief.mean[index] = mean;
    if (!inputs[index].prior) continue;
    double own = 1;
    for (const auto& [cause, correlation] : inputs[index].prior->shared) {
      shared_errors[cause].push_back({index, correlation * deviation});
      own -= correlation * correlation;
    }
    belief.add_error({{index, deviation}}, std::max(own, 0.0));
  }
  for (const auto& [cause, step] : shared_errors) belief.add_error(step);
  return belief;
}

void widen(Belief& belief, const Inputs& inputs, const std::vector<std::size_t>& which,
           double factor) {
  const double deviation = portable::log(factor) / range_end;
  Sparse step;
  for (const std::size_t index : which) {
    const Input& input = inputs[index];
    step.push_back({index, deviation * (input.role == Role::rate ? input.power_of_rate : 1)});
  }
  belief.add_error(step);
  move_along(step, -deviation / 2, belief.mean);
}

}  // namespace faultline::learning
