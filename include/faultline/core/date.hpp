#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "faultline/core/duration.hpp"

namespace faultline {

/// A day of the calendar, or a moment of one. No table of time zones is used, so a clock keeps its
/// offset from UTC all year.
struct Date {
  double seconds = 0;  // since 1970 began, on the date's own clock
  bool has_time = false;
  std::optional<double> offset{};  // of that clock from UTC, in seconds

  /// The same date, which means 00:00 if it had no time.
  [[nodiscard]] Date with_time() const { return {seconds, true, offset}; }

  /// The end of a day that has no time, and otherwise the date itself.
  [[nodiscard]] Date end() const;

  /// The time from here to `later`. Their clocks are the same unless both have an offset.
  [[nodiscard]] Duration until(const Date& later) const;

  /// The moment that comes so long after this one, rounded up to a minute.
  [[nodiscard]] Date after(Duration time) const;

  /// The first day by whose end this moment has come.
  [[nodiscard]] Date day() const;

  [[nodiscard]] Duration since_monday() const;
};

/// Reads "2026-03-01T09:30:00" and its relatives. The year must come first.
std::optional<Date> read_iso_date(std::string_view typed);

/// A date such as "3/4/2027 17:00", whose day and month may be either way round.
struct YearLastDate {
  int first;
  int second;
  int year;
  std::string_view rest;

  [[nodiscard]] std::string with_year_first(bool day_is_first) const;
};

std::optional<YearLastDate> read_year_last_date(std::string_view typed);

/// Whether the text is meant as a date, valid or not, rather than as a duration or a number.
bool looks_like_date(std::string_view text);

/// Also reads "1 March 2027" and "Mar 1, 2027 17:00". Throws BadValue.
Date parse_date(std::string_view text);

/// "2027-03-01" or "2027-03-01T17:00:00+01:00"
std::string iso_text(const Date& date);

/// "Mon 2027-03-01" or "Mon 2027-03-01 17:00 +01:00"
std::string readable_text(const Date& date);

}  // namespace faultline
