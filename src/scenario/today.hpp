#pragma once

#include "faultline/scenario/scenario.hpp"
#include "scenario/checker.hpp"
#include "scenario/optional_tables.hpp"

// What [today] says of the job's past.

namespace faultline {

Keys past_keys(TodaySpec& today);
Keys lesson_keys(LessonSpec& lessons);

/// From steps or tokens, if the progress is given so. The workload has been applied.
void derive_work_done(Scenario& scenario, Problems& problems);

void check_past(const Scenario& scenario, const TodaySpec& today, Checker& checker);

/// Refuses a past other than the one that the scenario has learned from.
void check_lessons(const Scenario& scenario, Problems& problems);

}  // namespace faultline
