#pragma once

#include "faultline/engine/variable_model.hpp"
#include "learning/inputs.hpp"

namespace faultline::learning {

/// Simulates possible histories of the time for which the job has already run.
class PastRuns {
 public:
  /// `inputs` must outlive this object.
  PastRuns(const Scenario& scenario, const Inputs& inputs);

  [[nodiscard]] const Inputs& inputs() const { return inputs_; }

  /// Returns the hours for which the job has run, not counting pauses.
  [[nodiscard]] double hours() const { return hours_; }

  /// Sets the inputs to these coordinates. Any further coordinates are ignored.
  const Model& set(const std::vector<double>& point);

  /// Simulates one history with the current inputs. The outcome includes the real past's work and
  /// time.
  const Outcome& run(std::uint64_t history);

  /// These return the hours of work that a simulated history keeps, and that the job really did.
  double work_in(std::uint64_t history);
  [[nodiscard]] double work_done() const;

  /// Returns the uncertainty of `work_done`, which is rounded and may lag by a checkpoint.
  [[nodiscard]] double reading_error() const;

  /// Returns how many histories fit the time budget: at most `wanted`, and at least `fewest`.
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
