#pragma once

#include "planning/findings.hpp"
#include "planning/plan_search.hpp"

namespace faultline::planning {

/// Adds to the page and the JSON the changes that would buy the plan most, and the inputs on which
/// its figures depend most.
void add_advice(Findings& findings, PlanSampler& sampler, const Plan& plan);

/// What the tables of a plan call the measure `cost`.
inline std::string cost_label(const PlanSpace& space) {
  return space.has_prices() ? "cost" : "GPU-hours";
}

}  // namespace faultline::planning
