#pragma once

#include <map>
#include <vector>

#include "faultline/engine/service_model.hpp"
#include "faultline/scenario/scenario.hpp"

namespace faultline {

/// At or above its capacity a queue has no steady state.
inline bool is_overload(double demand, double capacity) {
  return demand > 0 && demand >= capacity * (1 - slack);
}

/// A stage's queue in its steady state: a birth-death chain in the number of requests, each of
/// which goes to the emptiest replica. Arrivals come in geometric batches, of one request if they
/// are Poisson. docs/model/services.md has the formulas.
class SteadyQueue {
 public:
  struct Load {
    double demand = 0;  // it must be below the capacity
    std::uint32_t replicas = 0;
    double speed = 0;     // of all of them together, in healthy replicas
    double slowdown = 1;  // of the replica that the request goes to

    bool operator==(const Load&) const = default;
  };

  explicit SteadyQueue(const StageModel& stage) : stage_(stage) {}

  /// The share of requests that miss the objective. Demand repeats, so results are remembered.
  double late_share(const Load& load);

  /// The slots in use up to which the tokens of a healthy replica are quick enough.
  double most_in_use() { return budget_for(1).most_in_use; }

 private:
  /// What the objective leaves a request on a replica of some slowdown.
  struct LatencyBudget {
    double most_in_use = 0;  // in the mean replica, for its tokens to be quick enough
    double hopeless = 0;     // the share whose prefill alone is too long

    // The others may wait for a time that is uniform from `least + i * step` on, with `shares[i]`.
    double least = 0;
    double step = 0;
    std::vector<double> shares{};

    /// The share of all requests that an exponential wait of this rate would make late.
    [[nodiscard]] double missed_by_wait(double rate) const;
  };

  struct Remembered {
    Load load;
    double late = 0;
  };

  const LatencyBudget& budget_for(double slowdown);
  double work_out(const Load& load);

  const StageModel& stage_;
  std::map<double, LatencyBudget> budgets_;
  std::vector<Remembered> memory_;
};

}  // namespace faultline
