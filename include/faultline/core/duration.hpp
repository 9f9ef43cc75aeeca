#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace faultline {

/// A span of simulated time. `count()` is in hours, the unit of the engine and of every result.
using Duration = std::chrono::duration<double, std::ratio<3600>>;

inline constexpr double seconds_per_hour = 3600;
inline constexpr double hours_per_day = 24;
inline constexpr double seconds_per_day = hours_per_day * seconds_per_hour;
inline constexpr double hours_per_week = 7 * hours_per_day;
inline constexpr double hours_per_year = 365.25 * hours_per_day;

/// Reads "20 min", "1.5h" or "3 Days". Throws BadValue.
Duration parse_duration(std::string_view text);

/// The shortest text from which parse_duration gives back the same bits.
std::string exact_text(Duration duration);

/// The duration rounded to four digits, in the unit that a person would choose.
std::string rounded_text(Duration duration);

/// `rounded_text` for a plain number of hours, as the engine and the results hold them.
inline std::string hours_text(double hours) { return rounded_text(Duration{hours}); }

}  // namespace faultline
