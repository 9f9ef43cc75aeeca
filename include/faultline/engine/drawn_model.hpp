#pragma once

#include "faultline/engine/variable_model.hpp"

namespace faultline {

class PriorDraws;

/// Gives the model of a scenario under each trajectory's draw from the prior.
class DrawnModel {
 public:
  /// `planned` is the model of `scenario`, and must outlive this. Without a prior, every draw
  /// equals `planned`.
  DrawnModel(const Scenario& scenario, const Model& planned);
  ~DrawnModel();

  /// The values depend only on `key`. Those that make no valid scenario are drawn again.
  VariableModel& draw(TrajectoryKey key);

 private:
  /// Finds the values within which no check across keys can fail.
  void find_safe_values();

  VariableModel model_;
  std::unique_ptr<PriorDraws> draws_;
  std::vector<double> values_;
  std::vector<std::pair<double, double>> safe_;  // from and to, for each key; none if not found
};

}  // namespace faultline
