#pragma once

#include "planning/findings.hpp"
#include "planning/plan_search.hpp"

namespace faultline::planning {

/// Puts a plan into words and arrays. It also samples what the plan is compared with.
Findings report_plan(PlanSampler& sampler, const Plan& plan);

}  // namespace faultline::planning
