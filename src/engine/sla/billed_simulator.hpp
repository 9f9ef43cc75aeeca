#pragma once

#include <atomic>
#include <memory>

#include "faultline/engine/model.hpp"
#include "faultline/engine/outcome.hpp"

namespace faultline {

/// Samples the trajectories of a model with a contract, which watches them and fills in
/// Outcome::contract. The drivers are compiled apart for this, so that other models pay nothing.
class BilledSimulator {
 public:
  virtual ~BilledSimulator() = default;

  /// Gives the outcome of the sampled time, which is valid until the next call, or null soon after
  /// `cancelled` is set.
  virtual Outcome* run(TrajectoryKey key, const std::atomic<bool>& cancelled) = 0;
};

// `model` must outlive what these return.
std::unique_ptr<BilledSimulator> billed_single_job(const Model& model);
std::unique_ptr<BilledSimulator> billed_shared_cluster(const Model& model);

}  // namespace faultline
