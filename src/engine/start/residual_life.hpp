#pragma once

#include <cstdint>
#include <map>

#include "faultline/engine/model.hpp"

namespace faultline {

/// The residual life of a task: the time that is left of one that is found under way.
struct ResidualLife {
  double mean = 0;
  double reach = 0;  // about the 99.6th percentile, but at most 20 times the task's mean
};

/// A cache of residual lives. Each takes a sample, which costs more than most trajectories. So a
/// delay under a draw from the prior reuses that of the planned model, scaled to its own mean.
class ResidualLives {
 public:
  ResidualLives() = default;

  /// `planned` must outlive it.
  explicit ResidualLives(const Model& planned);

  ResidualLife of(const Delay& delay);

 private:
  struct Known {
    const Delay* delay;
    std::optional<ResidualLife> residual{};
  };

  std::map<std::uint64_t, Known> known_;  // by purpose
};

}  // namespace faultline
