#pragma once

#include "faultline/engine/variable_model.hpp"
#include "learning/inputs.hpp"

namespace faultline::learning {

/// Histories of the time for which the job has run, as they might have gone.
class PastRuns {
 public:
  /// `inputs` must outlive it.
  PastRuns(const Scenario& scenario, const Inputs& inputs);

  [[nodiscard]] const Inputs& inputs() const { return inputs_; }

  /// Without pauses.
  [[nodiscard]] double hours() const { return hours_; }

  /// Takes the coordinates of the inputs. More may follow them, and are ignored.
  const Model& set(const std::vector<double>& point);

  /// Under the inputs that were last set. The outcome includes the real past's work and time.
  const Outcome& run(std::uint64_t history);

  /// The hours of work that such a history keeps, and those that the job has really done.
  double work_in(std::uint64_t history);
  [[nodiscard]] double work_done() const;

  /// How far `work_done` may be off, as a person rounds it and it lags behind by a checkpoint.
  [[nodiscard]] double reading_error() const;

  /// So many histories, or fewer if they are long, but at least `fewest`.
  [[nodiscard]] std::size_t affordable(std::size_t wanted, std::size_t fewest) const;

 private:
  const Inputs& inputs_;
  double hours_;
  Scenario scenario_;
  Model planned_;
  VariableModel model_;
  std::vector<double> stated_;
  std::vector<double> values_;
};

}  // namespace faultline::learning
