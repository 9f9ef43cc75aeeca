#pragma once

#include "faultline/planning/question.hpp"
#include "planning/reading.hpp"

// From figures to words.

namespace faultline::planning {

inline bool is_share(Quantity quantity) {
  return quantity == Quantity::flag || quantity == Quantity::fraction;
}

/// "-" if it is undefined.
std::string shown(double value, Quantity quantity);

/// With the margins of its 95% interval.
std::string shown(const Estimate& estimate, Quantity quantity);

/// With a sign, and in percentage points for a share.
std::string shown_change(const Estimate& change, Quantity quantity);

/// The reading must have served_at.
std::vector<DateSummary> usual_dates(const Reading& reading);

Paragraph date_table(const std::vector<DateSummary>& dates, const JobSpec& job);

/// A TOML value, without the quotes of a string.
std::string unquoted(const std::string& toml);

}  // namespace faultline::planning
