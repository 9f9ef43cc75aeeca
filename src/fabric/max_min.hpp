#pragma once

#include "faultline/topology/graph.hpp"

namespace faultline::fabric {

/// A share of a connection's bytes that takes one way.
struct Strand {
  Id flow;
  std::int32_t weight;
  Id first_step;
  Id steps;
};

class Strands {
 public:
  void clear() {
    all.clear();
    steps_.clear();
  }

  void add(Id flow, std::int32_t weight, std::span<const Id> way) {
    all.push_back({flow, weight, static_cast<Id>(steps_.size()), static_cast<Id>(way.size())});
    for (const Id step : way) steps_.push_back(step);
  }

  [[nodiscard]] std::span<const Id> way_of(const Strand& strand) const {
    return {steps_.data() + strand.first_step, strand.steps};
  }

  std::vector<Strand> all;

 private:
  std::vector<Id> steps_;
};

/// The weighted max-min fair rate of each strand, for each unit of its weight. A step of a way is
/// an index into `capacities`.
std::vector<double> max_min_rates(const Strands& strands, std::vector<double> capacities);

}  // namespace faultline::fabric
