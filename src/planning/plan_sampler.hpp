#pragma once

#include "planning/design_runner.hpp"
#include "planning/plan_space.hpp"

namespace faultline::planning {

/// Samples the designs of one `faultline plan`, each on the trajectories that it is meant for.
class PlanSampler {
 public:
  /// Each is the KEY=VALUE settings of one point.
  using Points = std::vector<std::vector<std::string>>;

  PlanSampler(DesignRunner& runner, const Base& base, const PlanSpace& space, double confidence);

  /// A range of trajectories that nothing has used yet, and is `-n` over `divisor` long.
  Range fresh(std::uint64_t divisor);

  /// The trajectories that only confirm. A run of the winner has the same ones.
  [[nodiscard]] Range held_out() const { return {0, base_.trajectories()}; }

  /// The time of served_at is that which holds with the chance `level`.
  std::vector<Reading> search_readings(const Points& points, Range trajectories, double level);

  /// The same at the goal's confidence, with all that is reported of a plan.
  std::vector<Reading> full_readings(const Points& points, Range trajectories);

  /// One reading for each of so many draws of the prior.
  std::vector<Reading> readings_of_draws(const std::vector<std::string>& settings,
                                         std::uint64_t draws, std::uint64_t trajectories_each);

  [[nodiscard]] const Base& base() const { return base_; }
  [[nodiscard]] const PlanSpace& space() const { return space_; }
  [[nodiscard]] double confidence() const { return confidence_; }

 private:
  [[nodiscard]] Design design_of(const Points& points, Range trajectories) const;

  DesignRunner& runner_;
  const Base& base_;
  const PlanSpace& space_;
  double confidence_;
  std::uint64_t next_;
};

}  // namespace faultline::planning
