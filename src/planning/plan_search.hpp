#pragma once

#include "planning/plan_sampler.hpp"

namespace faultline::planning {

struct Plan {
  Choice choice;
  Reading confirmation;
  bool met = false;  // the confirmation shows that the scenario's goal is met, or it has none
  Reading ample{};   // of the plan with the most spares and crews
};

/// Finds the cheapest plan that the held-out trajectories confirm. docs/reference/planning.md has
/// the method. Throws InputError if no plan is valid.
Plan find_plan(PlanSampler& sampler);

}  // namespace faultline::planning
