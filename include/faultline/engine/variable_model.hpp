#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "faultline/engine/model.hpp"
#include "faultline/engine/simulator.hpp"
#include "faultline/scenario/variable_scenario.hpp"

namespace faultline {

class ResidualLives;

/// The model of a scenario under other values of some of its keys. What the operators decide, such
/// as an "optimal" interval, stays as they planned it, since they do not know those values.
class VariableModel {
 public:
  /// `planned` is the model of `scenario`, and must outlive this. Each of `keys` has a number.
  VariableModel(const Scenario& scenario, const Model& planned,
                const std::vector<std::string>& keys);
  ~VariableModel();

  /// Takes one value for each key. Returns false if they make no valid scenario, after which only
  /// set() may be called. Without `check`, the caller knows that the keys agree with one another.
  bool set(std::span<const double> values, bool check = true);

  /// Whether set() would find the scenario valid. It does not resolve the model.
  bool allows(std::span<const double> values, bool check = true);

  [[nodiscard]] std::span<const Variable> variables() const { return variables_; }
  [[nodiscard]] const Scenario& scenario() const { return scenario_.scenario(); }
  [[nodiscard]] const Model& model() const { return model_; }

  /// A simulator of the current model. It is valid until the next set().
  Simulator& simulator();

 private:
  const Model& planned_;
  VariableScenario scenario_;
  std::vector<Variable> variables_;
  bool changes_fabric_ = false;
  std::unique_ptr<ResidualLives> residuals_;
  Model model_;
  std::optional<Simulator> simulator_;
};

}  // namespace faultline
