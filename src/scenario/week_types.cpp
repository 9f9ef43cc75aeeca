// Parses days and times of the week, in the ways that people write opening hours.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "faultline/core/text.hpp"
#include "scenario/value_types.hpp"

namespace faultline::types {
namespace {

constexpr int day_minutes = 24 * 60;
constexpr int noon = 12 * 60;
constexpr int week_minutes = 7 * day_minutes;
constexpr std::array<std::string_view, 7> day_names{"Monday", "Tuesday",  "Wednesday", "Thursday",
                                                    "Friday", "Saturday", "Sunday"};

/// The start and end of a span, in minutes from Monday 00:00.
using MinuteSpan = std::pair<int, int>;

/// Reads groups of days and times of day, as in "Mon-Fri 9-12, 13-17; Sat 10am to 2pm".
class HoursReader {
 public:
  HoursReader(const std::string& text, std::string remedy)
      : text_(text), lower_(lowercase(text)), rest_(lower_), remedy_(std::move(remedy)) {}

  void read_into(std::vector<MinuteSpan>& spans) {
    skip_separators();
    if (rest_.empty()) refuse("names no day and no time");
    while (!rest_.empty()) {
      std::vector<int> days = read_days();
      std::vector<MinuteSpan> times = read_times();
      // Days may also follow their times.
      if (days.empty()) days = read_days();
      if (days.empty() && times.empty()) refuse("cannot be read at " + in_quotes(rest_));
      if (days.empty()) days = {0, 1, 2, 3, 4, 5, 6};
      if (times.empty()) times = {{0, day_minutes}};
      for (const int day : days) {
        for (const auto& [opens, closes] : times) {
          spans.emplace_back(day * day_minutes + opens, day * day_minutes + closes);
        }
      }
    }
  }

 private:
  struct ClockTime {
    int minutes;
    bool has_suffix;  // am or pm
    bool two_digits;
    bool has_minutes;
  };

  [[noreturn]] void refuse(const std::string& what) const {
    throw BadValue(in_quotes(text_) + " " + what, remedy_);
  }

  [[nodiscard]] std::string_view leading(std::string_view symbols) const {
    return rest_.substr(0, rest_.find_first_not_of(symbols));
  }
  [[nodiscard]] std::string_view word() const { return leading("abcdefghijklmnopqrstuvwxyz"); }
  [[nodiscard]] std::string_view digits() const { return leading("0123456789"); }

  bool take(std::string_view symbols) {
    if (!rest_.starts_with(symbols)) return false;
    rest_ = trimmed(rest_.substr(symbols.size()));
    return true;
  }

  bool take_word(std::string_view wanted) { return word() == wanted && take(wanted); }

  bool take_dash() { return take("-") || take("–") || take("—") || take("..") || take_word("to"); }

  void skip_separators() {
    while (take(" ") || take(",") || take(";") || take("&") || take("/") || take_word("and")) {
    }
  }

  int read_day() {
    const std::string_view given = word();
    for (std::size_t day = 0; given.size() >= 2 && day < day_names.size(); ++day) {
      if (!(lowercase(day_names[day]) + "s").starts_with(given)) continue;
      take(given);
      if (!rest_.starts_with("..")) take(".");
      return static_cast<int>(day);
    }
    refuse(fmt::format("has {} in place of a day", in_quotes(given.empty() ? rest_ : given)));
  }

  MinuteSpan read_first_and_last_day() {
    if (take_word("weekdays") || take_word("weekday")) return {0, 4};
    if (take_word("weekends") || take_word("weekend")) return {5, 6};
    if (take_word("daily") || take("every day")) return {0, 6};
    const int first = read_day();
    const int last = take_dash() ? read_day() : first;
    return {first, last < first ? last + 7 : last};
  }

  std::vector<int> read_days() {
    std::vector<int> days;
    while (!word().empty()) {
      const auto [first, last] = read_first_and_last_day();
      for (int day = first; day <= last; ++day) {
        if (std::ranges::find(days, day % 7) == days.end()) days.push_back(day % 7);
      }
      take(":");
      skip_separators();
    }
    return days;
  }

  ClockTime read_clock() {
    const auto number = [&](std::size_t least_digits) {
      const std::string_view given = digits();
      if (given.size() < least_digits || given.size() > 4) {
        refuse("has no time of day at " + in_quotes(rest_));
      }
      int value = 0;
      std::from_chars(given.data(), given.data() + given.size(), value);
      rest_.remove_prefix(given.size());
      return value;
    };
    const std::size_t width = digits().size();
    int hour = number(1);
    int minute = 0;
    bool has_minutes = true;
    if (width > 2) {
      minute = hour % 100;
      hour /= 100;
    } else if (!rest_.starts_with("..") && (take(":") || take("."))) {
      minute = number(2);
    } else {
      has_minutes = false;
    }
    take(":00");
    rest_ = trimmed(rest_);
    const bool pm = take_word("pm") || take("p.m.");
    const bool suffix = pm || take_word("am") || take("a.m.");
    if (minute > 59 || hour * 60 + minute > day_minutes || (suffix && (hour < 1 || hour > 12))) {
      refuse(fmt::format("has the time {}:{:02}, which is not a valid time of day", hour, minute));
    }
    if (suffix) hour = hour % 12 + (pm ? 12 : 0);
    return {hour * 60 + minute, suffix, width % 2 == 0, has_minutes};
  }

  /// Reads one span of a day. `earlier` is the end of the previous span, which can show an
  /// ambiguity.
  MinuteSpan read_span(int earlier) {
    if (take("24/7")) return {0, day_minutes};
    const ClockTime opens = read_clock();
    if (!take_dash()) {
      if (!opens.has_minutes && !opens.has_suffix) refuse("has a number that is not a time of day");
      return {opens.minutes, opens.minutes};
    }
    const ClockTime closes = read_clock();
    const bool overnight = closes.minutes <= opens.minutes;
    const bool closing_is_ambiguous = overnight && !closes.has_suffix && !closes.two_digits &&
                                      opens.minutes < closes.minutes + noon;
    const bool opening_is_ambiguous =
        !opens.has_suffix && (closes.has_suffix ? opens.minutes + noon < closes.minutes
                                                : !opens.two_digits && opens.minutes < earlier);
    if (closing_is_ambiguous || opening_is_ambiguous)
      refuse("does not tell morning from afternoon");
    return {opens.minutes, closes.minutes + (overnight ? day_minutes : 0)};
  }

  std::vector<MinuteSpan> read_times() {
    std::vector<MinuteSpan> times;
    while (!digits().empty()) {
      times.push_back(read_span(times.empty() ? 0 : times.back().second));
      skip_separators();
    }
    return times;
  }

  const std::string& text_;
  std::string lower_;
  std::string_view rest_;
  std::string remedy_;
};

/// A span that runs past Sunday is cut in two, and those that touch are joined.
std::vector<WeekWindow> windows_of(const std::vector<MinuteSpan>& spans) {
  std::vector<MinuteSpan> within;
  for (const auto& [opens, closes] : spans) {
    if (opens < week_minutes) within.emplace_back(opens, std::min(closes, week_minutes));
    if (opens == week_minutes || closes > week_minutes)
      within.emplace_back(0, closes - week_minutes);
  }
  std::ranges::sort(within);
  std::vector<WeekWindow> windows;
  for (const auto& [opens, closes] : within) {
    if (windows.empty() || opens / 60.0 > windows.back().closes) {
      windows.push_back({opens / 60.0, closes / 60.0});
    }
    windows.back().closes = std::max(windows.back().closes, closes / 60.0);
  }
  return windows;
}

}  // namespace

WeeklyHours Hours::read(const Node& node) {
  constexpr std::size_t most_bytes = 4096;
  const std::string remedy =
      R"(write days and a 24-hour clock, as in ["Mon-Fri 09:00-17:00", "Sat 22:00-06:00"])";
  WeeklyHours hours;
  std::vector<MinuteSpan> spans;
  std::size_t bytes = 0;
  for (const Node& each : node.is_array() ? node.children : std::vector{node}) {
    if (each.is_table() || each.is_array()) throw BadValue(each.shown() + " is not text", remedy);
    const std::string& text = hours.as_written.emplace_back(Text::read(each));
    bytes += text.size();
    if (bytes > most_bytes) {
      throw BadValue(fmt::format("is longer than the limit of {} bytes", most_bytes), remedy);
    }
    HoursReader(text, remedy).read_into(spans);
  }
  if (spans.empty()) throw BadValue("the list is empty, so no node would come back", remedy);
  hours.windows = windows_of(spans);
  return hours;
}

std::string Hours::write(const WeeklyHours& hours) {
  std::vector<std::string> texts;
  texts.reserve(hours.as_written.size());
  for (const std::string& text : hours.as_written) texts.push_back(toml_string(text));
  return texts.size() == 1 ? texts[0] : fmt::format("[{}]", fmt::join(texts, ", "));
}

double TimeOfWeek::read(const Node& node) {
  constexpr std::size_t most_bytes = 64;
  const std::string remedy = "write " + description();
  const auto* text = std::get_if<std::string>(&node.value);
  std::vector<MinuteSpan> spans;
  if (text != nullptr && text->size() <= most_bytes) HoursReader(*text, remedy).read_into(spans);
  if (spans.size() != 1 || spans[0].first != spans[0].second) {
    throw BadValue(node.shown() + " is not one time of the week", remedy);
  }
  return spans[0].first % week_minutes / 60.0;
}

std::string TimeOfWeek::write(double hour) {
  const auto minutes = static_cast<std::size_t>(std::lround(hour * 60));
  return fmt::format(R"("{} {:02}:{:02}")", day_names.at(minutes / day_minutes).substr(0, 3),
                     minutes / 60 % 24, minutes % 60);
}

}  // namespace faultline::types
