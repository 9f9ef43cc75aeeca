#pragma once

#include <optional>

#include "faultline/engine/drawn_model.hpp"
#include "faultline/engine/simulator.hpp"
#include "faultline/measures/measure.hpp"

namespace faultline {

/// One worker's simulator, with the draws of a prior and the second looks that some measures need.
class Assessor {
 public:
  /// `model` is that of `scenario`, and must outlive the assessor.
  Assessor(const Scenario& scenario, const Model& model, const Measures& measures);

  /// Null if it was cancelled. The outcome is valid until the next call. Under a prior the number
  /// of the draw is that of the trajectory, unless one is given.
  const Outcome* run(TrajectoryKey key, const std::atomic<bool>& cancelled,
                     std::optional<std::uint64_t> draw = std::nullopt);

 private:
  void make_looks(const Scenario& scenario, const Model& model);

  std::optional<Simulator> exact_;
  std::optional<DrawnModel> draws_;
  std::optional<std::uint64_t> draw_;  // that `simulator_` and `looks_` are for
  Simulator* simulator_ = nullptr;
  std::vector<std::shared_ptr<const SecondPassFactory>> look_makers_;
  std::vector<SecondPass> looks_;
  Outcome with_findings_;
};

}  // namespace faultline
