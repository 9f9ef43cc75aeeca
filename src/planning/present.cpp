#include "planning/present.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "faultline/core/text.hpp"
#include "faultline/measures/dates.hpp"

namespace faultline::planning {
namespace {

/// Enough to show the first digit of `detail`.
int decimals_for(double detail, int least) {
  if (!(detail > 1e-9)) return least;
  return std::max(least, -static_cast<int>(std::floor(std::log10(detail))));
}

/// One margin for both sides, unless that would reach what is impossible.
std::string with_margins(const std::string& value, const Estimate& estimate, Quantity quantity) {
  const double margin = estimate.margin();
  if (!std::isfinite(margin)) return value;
  const auto text = [&](double width) {
    if (quantity == Quantity::money) return money_text(width < 1e-9 ? 0 : width, "", 2);
    if (!is_share(quantity)) return shown(width < 1e-9 ? 0 : width, quantity);
    return fmt::format("{:.{}f}", 100 * width, decimals_for(100 * margin, 2));
  };
  // Wilson's interval is always a little lopsided.
  const bool fits =
      quantity == Quantity::flag && estimate.value >= margin && estimate.value + margin <= 1;
  if (fits || !estimate.is_lopsided()) return value + " +-" + text(margin);
  return fmt::format("{} +{} -{}", value, text(estimate.high - estimate.value),
                     text(estimate.value - estimate.low));
}

}  // namespace

std::string shown(double value, Quantity quantity) {
  if (std::isnan(value)) return "-";
  if (is_share(quantity)) {
    return fmt::format("{:.{}f}%", 100 * value, decimals_for(100 * std::min(value, 1 - value), 2));
  }
  if (value < 0) return "-" + shown(-value, quantity);
  if (quantity == Quantity::time) return hours_text(value);
  if (quantity == Quantity::money) return money_text(value, "", 4);
  const bool whole = value >= 1000 && value < 1e15;
  return whole ? with_commas(static_cast<std::uint64_t>(std::round(value)))
               : fmt::format("{:.4g}", value);
}

std::string shown(const Estimate& estimate, Quantity quantity) {
  return with_margins(shown(estimate.value, quantity), estimate, quantity);
}

std::string shown_change(const Estimate& change, Quantity quantity) {
  if (std::isnan(change.value)) return "-";
  if (is_share(quantity)) {
    const int decimals = decimals_for(100 * change.margin(), 2);
    return with_margins(fmt::format("{:+.{}f}", 100 * change.value, decimals), change, quantity);
  }
  const double size = std::abs(change.value) < 1e-9 ? 0 : std::abs(change.value);
  return with_margins((size > 0 && change.value < 0 ? "-" : "+") + shown(size, quantity), change,
                      quantity);
}

std::vector<DateSummary> usual_dates(const Reading& reading) {
  std::vector<DateSummary> dates;
  dates.reserve(usual_confidences.size());
  for (const double level : usual_confidences) {
    dates.push_back({level, reading[served_at].statistic(fmt::format("p{:.0f}", 100 * level))});
  }
  return dates;
}

Paragraph date_table(const std::vector<DateSummary>& dates, const JobSpec& job) {
  Paragraph table{job.start
                      ? "The dates that hold, from a start on " + readable_text(*job.start) + "."
                      : "The times that hold. For dates, set job.start.",
                  date_rows(dates, job.start)};
  if (const std::string gap = why_no_date(dates, job); !gap.empty()) table.text += " " + gap;
  return table;
}

std::string unquoted(const std::string& toml) {
  return toml.starts_with('"') ? toml.substr(1, toml.size() - 2) : toml;
}

}  // namespace faultline::planning
