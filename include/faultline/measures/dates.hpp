#pragma once

#include <array>
#include <span>

#include "faultline/measures/measure.hpp"
#include "faultline/measures/summary.hpp"

// The times by which the job is done with a given confidence.

namespace faultline {

/// The measure that they are read from: the completion time, where all but the deadline was met.
inline constexpr std::string_view served_at = "served_at";

inline constexpr std::array<double, 4> usual_confidences{0.5, 0.9, 0.95, 0.99};

/// Quantiles over all `trajectories`, in which one without a value counts as never done. So a time
/// is undefined if too few were done.
std::vector<Estimate> times_that_hold(const Column& column, std::uint64_t trajectories,
                                      std::span<const double> confidences);

/// Those of the usual confidences. There are none for a job without a start date or work.
std::vector<DateSummary> dates_of(const Scenario& scenario, const Measures& measures,
                                  const Tally& tally);

/// A table with its header. Without a start it has only the times.
std::vector<std::vector<std::string>> date_rows(const std::vector<DateSummary>& dates,
                                                const std::optional<Date>& start);

/// Says why a confidence has no date, if one has none.
std::string why_no_date(const std::vector<DateSummary>& dates, const JobSpec& job);

}  // namespace faultline
