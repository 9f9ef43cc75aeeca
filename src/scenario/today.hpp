#pragma once

#include "faultline/scenario/scenario.hpp"

namespace faultline {

/// Refuses a resolved scenario whose [today] was edited after it had learned from it.
void check_learned_past(const Scenario& scenario, Problems& problems);

}  // namespace faultline
