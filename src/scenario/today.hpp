#pragma once

#include "faultline/scenario/scenario.hpp"

// The two steps of loading a scenario that [today] adds. Both are in mechanisms/today.cpp.

namespace faultline {

/// Sets `today.work_done` from steps or tokens, if those are given. Call it after apply_workload.
void derive_work_done(Scenario& scenario, Problems& problems);

/// Refuses a resolved scenario whose [today] was edited after it had learned from it.
void check_learned_past(const Scenario& scenario, Problems& problems);

}  // namespace faultline
