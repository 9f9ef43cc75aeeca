#pragma once

#include <optional>

#include "faultline/engine/drawn_model.hpp"
#include "faultline/engine/simulator.hpp"
#include "faultline/measures/measure.hpp"
#include "faultline/parallel/experiment.hpp"

// Joins the engine to the parallel layer, for runs and for the points of a study.

namespace faultline {

/// One thread's simulator. It draws from the prior, makes the second pass of importance
/// sampling, and turns the outcome into a row of values.
class TrajectorySampler : public Sampler {
 public:
  /// `model` is that of `scenario`. It and `measures` must outlive the sampler.
  TrajectorySampler(const Scenario& scenario, const Model& model, const Measures& measures);

  /// Makes the next trajectories share one draw of the prior. By default each has its own.
  void fix_draw(std::optional<std::uint64_t> draw) { fixed_draw_ = draw; }

  bool sample(std::uint64_t trajectory, std::span<double> row, std::span<std::int64_t> counters,
              const std::atomic<bool>& cancelled) override;
  [[nodiscard]] const RowDetails* details() const override { return &details_; }

 private:
  /// Null if it was cancelled. The outcome is valid until the next call.
  const Outcome* simulate(TrajectoryKey key, const std::atomic<bool>& cancelled);

  const Measures& measures_;
  std::uint64_t seed_;
  RowDetails details_;
  std::optional<Simulator> exact_;
  std::optional<DrawnModel> draws_;
  std::optional<std::uint64_t> fixed_draw_;
  std::optional<std::uint64_t> draw_;  // the one that `simulator_` was made for
  Simulator* simulator_ = nullptr;
  SecondPass second_pass_;
  Outcome after_second_pass_;
};

/// The arguments must outlive the experiment.
Experiment experiment_for(const Scenario& scenario, const Model& model, const Measures& measures);

}  // namespace faultline
