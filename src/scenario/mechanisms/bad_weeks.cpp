// Bad weeks: periods in which the whole fleet fails more often.

#include "scenario/mechanism.hpp"

namespace faultline {
namespace {

Keys bad_week_keys(BadWeekSpec& weeks) {
  return {
      required(
          key("factor", weeks.factor, hazard_factor,
              "Multiplies the failure rates during a bad period, except those of the unit job.")),
      required(key("every", weeks.every, positive_time,
                   "Mean time from the end of one bad period to the next.")),
      required(key("lasts", weeks.lasts, positive_time, "Mean length of a bad period.")),
  };
}

void declare_bad_weeks(Scenario& scenario, Tables& tables) {
  tables.add_optional({"bad_weeks"}, scenario.bad_weeks, bad_week_keys);
}

}  // namespace

Mechanism bad_weeks_mechanism() { return {.tables = declare_bad_weeks}; }

}  // namespace faultline
