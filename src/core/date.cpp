#include "faultline/core/date.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "faultline/core/input_error.hpp"
#include "faultline/core/scanner.hpp"
#include "faultline/core/text.hpp"

namespace faultline {
namespace {

constexpr std::array<std::string_view, 12> month_names{
    "january", "february", "march",     "april",   "may",      "june",
    "july",    "august",   "september", "october", "november", "december"};

/// Reads all that is left as "Z", "UTC", "+01:00" or "GMT-5", in seconds.
std::optional<double> read_offset(Scanner& text) {
  text.skip(" ");
  const bool is_named = text.skip("Z") || text.skip("UTC") || text.skip("GMT");
  if (text.rest.empty()) return 0;
  const int sign = text.skip("+") ? 1 : text.skip("-") ? -1 : 0;
  const std::optional<int> hours = text.digits(is_named ? 1 : 2, 2);
  text.skip(":");
  const int minutes = text.digits(2, 2).value_or(0);
  if (sign == 0 || !hours || *hours > 23 || minutes > 59 || !text.rest.empty()) return std::nullopt;
  return sign * (3600 * *hours + 60 * minutes);
}

/// From 1, or 0 if the word is not the first three or more letters of a month.
std::size_t month_number(const std::string& word) {
  const auto* found = std::ranges::find_if(
      month_names, [&](std::string_view name) { return name.starts_with(lowercase(word)); });
  if (word.size() < 3 || found == month_names.end()) return 0;
  return static_cast<std::size_t>(found - month_names.begin()) + 1;
}

/// Takes the next word of a date off `text`.
std::string take_date_word(std::string_view& text) {
  constexpr std::string_view separators = " ,.-/";
  text.remove_prefix(std::min(text.find_first_not_of(separators), text.size()));
  const std::string_view word = text.substr(0, text.find_first_of(separators));
  text.remove_prefix(word.size());
  return std::string(word);
}

/// Rewrites "1 March 2027" and "Mar 1st, 2027" with the year first. Other text gives nothing.
std::optional<std::string> with_month_as_number(std::string_view text) {
  std::string month = take_date_word(text);
  std::string day = take_date_word(text);
  if (month_number(month) == 0) std::swap(month, day);
  if (month_number(month) == 0) return std::nullopt;
  for (const char* ending : {"st", "nd", "rd", "th"}) {
    if (day.ends_with(ending)) day.resize(day.size() - 2);
  }
  const std::string year = take_date_word(text);
  if (text.starts_with(',')) text.remove_prefix(1);
  return fmt::format("{}-{}-{}{}", year, month_number(month), day, text);
}

/// Takes a leading "Fri" or "Friday," off `text`, and returns its number from Monday as 0.
std::optional<int> take_weekday(std::string_view& text) {
  constexpr std::array<std::string_view, 7> names{"monday", "tuesday",  "wednesday", "thursday",
                                                  "friday", "saturday", "sunday"};
  std::string_view rest = text;
  const std::string word = lowercase(take_date_word(rest));
  const auto* found =
      std::ranges::find_if(names, [&](std::string_view name) { return name.starts_with(word); });
  if (word.size() < 3 || found == names.end()) return std::nullopt;
  text = rest.substr(std::min(rest.find_first_not_of(" ,."), rest.size()));
  return static_cast<int>(found - names.begin());
}

/// Rewrites "19.03.2027" and "3/19/2027" with the year first, if they can mean only one day.
std::optional<std::string> with_year_first(std::string_view whole) {
  const std::optional<YearLastDate> date = read_year_last_date(whole);
  if (!date) return std::nullopt;
  if (std::max(date->first, date->second) <= 12 && date->first != date->second) return std::nullopt;
  return date->with_year_first(date->first > date->second);
}

/// Rewrites a time such as "5pm" or "5:30 AM" on the clock of 24 hours. Other text stays.
std::string with_24_hour_clock(const std::string& text) {
  const std::string lower = lowercase(text);
  const std::size_t mark = std::min(lower.find("am"), lower.find("pm"));
  if (mark >= text.size()) return text;
  const std::string_view before = trimmed(std::string_view(text).substr(0, mark));
  const std::size_t space = before.rfind(' ');
  if (space == std::string_view::npos) return text;
  Scanner time{before.substr(space + 1)};
  const int hour = time.digits(1, 2).value_or(0);
  if (hour < 1 || hour > 12) return text;
  return fmt::format(
      "{} {}{}{}", before.substr(0, space), hour % 12 + (lower[mark] == 'p' ? 12 : 0),
      time.rest.empty() ? std::string_view(":00") : time.rest, text.substr(mark + 2));
}

std::chrono::sys_days day_of(const Date& date) {
  return std::chrono::sys_days(
      std::chrono::days(static_cast<std::int64_t>(std::floor(date.seconds / seconds_per_day))));
}

std::string day_text(const Date& date) {
  const std::chrono::year_month_day day(day_of(date));
  return fmt::format("{:04}-{:02}-{:02}", static_cast<int>(day.year()),
                     static_cast<unsigned>(day.month()), static_cast<unsigned>(day.day()));
}

int second_of_day(const Date& date) {
  return static_cast<int>(date.seconds -
                          seconds_per_day * std::floor(date.seconds / seconds_per_day));
}

std::string hours_and_minutes(int seconds) {
  return fmt::format("{:02}:{:02}", seconds / 3600, seconds / 60 % 60);
}

std::string offset_text(double offset) {
  return (offset < 0 ? "-" : "+") + hours_and_minutes(static_cast<int>(std::abs(offset)));
}

}  // namespace

Date Date::end() const { return has_time ? *this : Date{seconds + seconds_per_day, true, offset}; }

Duration Date::until(const Date& later) const {
  const double ahead = offset && later.offset ? *later.offset - *offset : 0;
  return Duration{(later.seconds - ahead - seconds) / 3600};
}

Date Date::after(Duration time) const {
  constexpr double rounding = 1e-4;  // of a minute
  return {60 * std::ceil(seconds / 60 + 60 * time.count() - rounding), true, offset};
}

Date Date::day() const {
  return {seconds_per_day * (std::ceil(end().seconds / seconds_per_day) - 1)};
}

Duration Date::since_monday() const {
  const unsigned days = std::chrono::weekday(day_of(*this)).iso_encoding() - 1;
  return Duration{24.0 * days + second_of_day(*this) / 3600.0};
}

std::optional<Date> read_iso_date(std::string_view typed) {
  Scanner text{typed};
  const auto part = [&] {
    const bool separated = text.skip("-") || text.skip("/") || text.skip(".");
    return static_cast<unsigned>(separated ? text.digits(1, 2).value_or(0) : 0);
  };
  const std::optional<int> year = text.digits(4, 4);
  if (!year) return std::nullopt;
  const std::chrono::month month{part()};
  const std::chrono::year_month_day day{std::chrono::year{*year}, month, std::chrono::day{part()}};
  if (!day.ok()) return std::nullopt;
  Date date{seconds_per_day *
            static_cast<double>(std::chrono::sys_days(day).time_since_epoch().count())};
  if (text.rest.empty()) return date;
  const int hour = text.skip("T") || text.skip(" ") ? text.digits(1, 2).value_or(-1) : -1;
  const int minute = text.sixtieths();
  if (hour < 0 || hour > 24 || minute < 0) return std::nullopt;
  date.has_time = true;
  date.seconds += 3600 * hour + 60 * minute + std::max(0, text.sixtieths());
  date.seconds += text.fraction();
  if (trimmed(text.rest).empty()) return date;
  date.offset = read_offset(text);
  return date.offset ? std::optional(date) : std::nullopt;
}

std::string YearLastDate::with_year_first(bool day_is_first) const {
  return fmt::format("{:04}-{}-{}{}", year, day_is_first ? second : first,
                     day_is_first ? first : second, rest);
}

std::optional<YearLastDate> read_year_last_date(std::string_view typed) {
  Scanner text{typed};
  const auto number = [&] {
    const int value = text.digits(1, 2).value_or(0);
    return text.skip("-") || text.skip("/") || text.skip(".") ? value : 0;
  };
  const int first = number();
  const int second = number();
  const std::optional<int> year = text.digits(4, 4);
  if (!year || first == 0 || second == 0) return std::nullopt;
  return YearLastDate{first, second, *year, text.rest};
}

bool looks_like_date(std::string_view text) {
  text = trimmed(text);
  take_weekday(text);
  Scanner numbers{text};
  const auto separator = [&] {
    return numbers.skip("-") || numbers.skip("/") || numbers.skip(".");
  };
  return (numbers.digits(1, 4) && separator() && numbers.digits(1, 2) && separator()) ||
         with_month_as_number(text);
}

Date parse_date(std::string_view text) {
  std::string_view typed = trimmed(text);
  const std::optional<int> weekday = take_weekday(typed);
  std::optional<std::string> rewritten = with_month_as_number(typed);
  if (!rewritten) rewritten = with_year_first(typed);
  std::optional<Date> date =
      read_iso_date(with_24_hour_clock(rewritten.value_or(std::string(typed))));
  if (date) {
    if (weekday && *weekday != static_cast<int>(date->since_monday().count() / 24)) {
      throw BadValue(in_quotes(text) + " has the wrong weekday, as that is " + readable_text(*date),
                     "correct the date or the weekday");
    }
    date->seconds = std::floor(date->seconds);  // as iso_text() writes it
    return *date;
  }
  const bool year_is_last = looks_like_date(typed) && !rewritten && !Scanner{typed}.digits(4, 4);
  throw BadValue(
      in_quotes(text) + (year_is_last ? " may have the day or the month first" : " is not a date"),
      "write a day of the calendar as 2027-03-01, and a moment as \"2027-03-01 17:00\" or, with "
      "its offset from UTC, as \"2027-03-01 17:00 +01:00\"");
}

std::string iso_text(const Date& date) {
  if (!date.has_time) return day_text(date);
  const int second = second_of_day(date);
  return fmt::format("{}T{}:{:02}{}", day_text(date), hours_and_minutes(second), second % 60,
                     date.offset ? offset_text(*date.offset) : "");
}

std::string readable_text(const Date& date) {
  constexpr std::array weekdays{"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"};
  std::string text = fmt::format(
      "{} {}", weekdays.at(std::chrono::weekday(day_of(date)).c_encoding()), day_text(date));
  if (date.has_time) text += " " + hours_and_minutes(second_of_day(date));
  return date.offset ? text + " " + offset_text(*date.offset) : text;
}

}  // namespace faultline
