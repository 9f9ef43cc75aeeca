#pragma once

#include "faultline/scenario/scenario.hpp"
#include "scenario/key.hpp"

// The keys that take calendar dates. The engine knows only times from the job's start.

namespace faultline {

namespace types {

struct CalendarDate {
  /// Whether the node is meant as a date, valid or not.
  static bool is_meant_by(const Node& node);

  static Date read(const Node& node);
  static std::string write(const Date& date) { return toml_string(iso_text(date)); }
  static std::string description() { return "a date"; }
};

}  // namespace types

/// Declares a key that takes a duration, or the date at which that time ends.
Key time_or_date_key(std::string name, std::optional<Duration>& time, std::optional<Date>& date,
                     std::string help);

/// Fills in the times that the scenario gives as dates.
void derive_times_from_dates(Scenario& scenario, Problems& problems);

}  // namespace faultline
