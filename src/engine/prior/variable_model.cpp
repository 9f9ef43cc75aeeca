#include "faultline/engine/variable_model.hpp"

#include "engine/resolve/parts.hpp"
#include "engine/start/residual_life.hpp"

namespace faultline {
namespace {

bool shapes_fabric(const Variable& variable) {
  const std::string& table = variable.path.front();
  const std::string& name = variable.path.back();
  return table == "network" || table == "cluster" || name == "nodes" || name == "bandwidth" ||
         (table == "workload" && name != "step_factor" && name != "tokens" &&
          variable.path[1] != "storage" && variable.path[1] != "startup");
}

}  // namespace

VariableModel::VariableModel(const Scenario& scenario, const Model& planned,
                             const std::vector<std::string>& keys)
    : planned_(planned),
      scenario_(scenario),
      residuals_(std::make_unique<ResidualLives>(planned)),
      model_(planned) {
  for (const std::string& key : keys) {
    changes_fabric_ |= shapes_fabric(variables_.emplace_back(scenario_.variable(key).value()));
  }
}

VariableModel::~VariableModel() = default;

bool VariableModel::allows(std::span<const double> values, bool check) {
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (!variables_[index].set(values[index])) return false;
  }
  return scenario_.update(check).empty();
}

bool VariableModel::set(std::span<const double> values, bool check) {
  if (!allows(values, check)) return false;
  simulator_.reset();
  try {
    model_ = resolve_as_planned(
        scenario(), {.planned = &planned_, .keeps_fabric = !changes_fabric_}, *residuals_);
  } catch (const InputError&) {
    return false;
  }
  return true;
}

Simulator& VariableModel::simulator() {
  return simulator_ ? *simulator_ : simulator_.emplace(model_);
}

}  // namespace faultline
