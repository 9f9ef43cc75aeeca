#include "faultline/measures/dates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "faultline/core/text.hpp"
#include "faultline/stats/order_statistics.hpp"

namespace faultline {

std::vector<Estimate> times_that_hold(const Column& column, std::uint64_t trajectories,
                                      std::span<const double> confidences) {
  std::vector<Estimate> times(confidences.size());
  if (column.moments.count() == 0) return times;
  const OrderStatistics sorted(column.histogram.value());
  std::ranges::transform(confidences, times.begin(),
                         [&](double level) { return sorted.quantile(level, trajectories); });
  return times;
}

std::vector<DateSummary> dates_of(const Scenario& scenario, const Measures& measures,
                                  const Tally& tally) {
  if (!scenario.job.start || !scenario.job.work || tally.trajectories == 0) return {};
  const std::vector<Estimate> times = times_that_hold(tally.columns[column_of(measures, served_at)],
                                                      tally.trajectories, usual_confidences);
  std::vector<DateSummary> dates(times.size());
  for (std::size_t i = 0; i < dates.size(); ++i) dates[i] = {usual_confidences[i], times[i]};
  return dates;
}

std::vector<std::vector<std::string>> date_rows(const std::vector<DateSummary>& dates,
                                                const std::optional<Date>& start) {
  const auto time_text = [](double hours) { return std::isnan(hours) ? "?" : hours_text(hours); };
  std::vector<std::vector<std::string>> rows{{"chance", "done after", "95% interval"}};
  if (start) rows[0].insert(rows[0].begin() + 1, "done by");
  for (const auto& [confidence, time] : dates) {
    std::vector<std::string>& row = rows.emplace_back(1, percent_text(confidence));
    if (std::isnan(time.value)) {
      row.emplace_back("no date");
      continue;
    }
    if (start) row.push_back(readable_text(start->after(Duration{time.value})));
    row.push_back(hours_text(time.value));
    row.push_back(time_text(time.low) + " to " + time_text(time.high));
  }
  return rows;
}

std::string why_no_date(const std::vector<DateSummary>& dates, const JobSpec& job) {
  const auto first = std::ranges::find_if(
      dates, [](const DateSummary& date) { return std::isnan(date.time.value); });
  if (first == dates.end()) return "";
  return fmt::format(
      "No date holds at {}: too often the job is unfinished at run.horizon, or its result is "
      "corrupt{}.",
      percent_text(first->confidence), job.min_goodput ? ", or it misses job.min_goodput" : "");
}

}  // namespace faultline
