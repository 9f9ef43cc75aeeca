#pragma once

#include <string>
#include <vector>

#include "faultline/engine/shared_model.hpp"

// What the services ask of their replicas and of the cluster, before any fault.

namespace faultline {

/// A stage at the peak of its demand, with the most replicas that it wants.
struct StagePeak {
  double demand;  // in requests a second, as is the capacity
  double capacity;
  std::uint32_t replicas;
  std::uint64_t nodes;
  double late;  // the share of requests that miss the objective even so
};

StagePeak peak_of(const SharedModel& shared, const ServiceModel& service, const StageModel& stage);

/// Names a demand that cannot be carried, and an objective that cannot be met.
std::vector<std::string> service_warnings(const Scenario& scenario, const Model& model);

}  // namespace faultline
