#pragma once

#include "faultline/planning/question.hpp"
#include "planning/reading.hpp"

// From figures to words and arrays.

namespace faultline::planning {

inline bool is_share(Quantity quantity) {
  return quantity == Quantity::flag || quantity == Quantity::fraction;
}

/// Those that a table has room for.
std::vector<std::string> headline_measures(const Base& base);

/// A wide table has room for all jobs together, but not for each group.
std::vector<std::string> without_single_groups(std::vector<std::string> measures);

/// Those of `measures` that some reading has a value for.
std::vector<std::string> defined_in(const std::vector<Reading>& readings,
                                    std::vector<std::string> measures);

/// "-" if it is undefined.
std::string shown(double value, Quantity quantity);

/// With the margins of its 95% interval.
std::string shown(const Estimate& estimate, Quantity quantity);

/// With a sign, and in percentage points for a share.
std::string shown_change(const Estimate& change, Quantity quantity);

/// Whether some trajectory had work left at the horizon. Its cost is then only a lower bound.
bool is_cut_off(const Base& base, const Reading& reading);

/// The reading must have served_at.
std::vector<DateSummary> usual_dates(const Reading& reading);

Paragraph date_table(const std::vector<DateSummary>& dates, const JobSpec& job);

/// A TOML value, without the quotes of a string.
std::string unquoted(const std::string& toml);

/// Adds `like.name`, and the same with _stderr, _low and _high.
void add_estimates(std::vector<Array>& arrays, const Array& like,
                   const std::vector<Estimate>& estimates);

/// Adds every measure and quantile of the readings, and the reason of each that has none.
void add_readings(std::vector<Array>& arrays, const std::vector<std::string>& axes,
                  const std::vector<Reading>& readings);

InputError none_valid(const Base& base, const std::string& noun, const Reading& first);

/// Warns of points that are invalid or overloaded, and of those whose work outlasts the horizon.
/// `noun` is what they are called. Throws InputError if all are invalid.
void add_doubts(Page& page, const Base& base, const std::vector<Reading>& readings,
                const std::string& noun);

}  // namespace faultline::planning
