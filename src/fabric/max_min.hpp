#pragma once

#include "faultline/topology/graph.hpp"

namespace faultline::fabric {

/// The part of a flow that takes one path. C4P may split a flow over several paths.
struct Subflow {
  Id flow;
  std::int32_t weight;
  Id first_step;
  Id steps;
};

class Subflows {
 public:
  void clear() {
    all.clear();
    steps_.clear();
  }

  void add(Id flow, std::int32_t weight, std::span<const Id> path) {
    all.push_back({flow, weight, static_cast<Id>(steps_.size()), static_cast<Id>(path.size())});
    steps_.insert(steps_.end(), path.begin(), path.end());
  }

  [[nodiscard]] std::span<const Id> path_of(const Subflow& subflow) const {
    return {steps_.data() + subflow.first_step, subflow.steps};
  }

  /// The steps of all paths.
  [[nodiscard]] std::span<const Id> steps() const { return steps_; }

  std::vector<Subflow> all;

 private:
  std::vector<Id> steps_;
};

/// Returns each subflow's weighted max-min fair rate, per unit of its weight. Each step of a path
/// is an index into `capacities`.
std::vector<double> max_min_rates(const Subflows& subflows, std::vector<double> capacities);

}  // namespace faultline::fabric
