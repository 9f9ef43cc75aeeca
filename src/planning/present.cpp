#include "planning/present.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "faultline/core/text.hpp"
#include "faultline/measures/dates.hpp"
#include "planning/grid.hpp"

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

void add_figure(std::vector<Array>& arrays, const std::vector<std::string>& axes,
                const std::vector<Reading>& readings, const Figure& example) {
  const auto add = [&](std::string_view statistic, const std::string& suffix) {
    std::vector<Estimate> estimates(readings.size());
    std::transform(readings.begin(), readings.end(), estimates.begin(),
                   [&](const Reading& each) { return each[example.name].statistic(statistic); });
    const std::string long_name = fmt::format("{}: {}", statistic, example.long_name);
    add_estimates(arrays, {example.name + suffix, long_name, example.units(), axes, {}}, estimates);
  };
  add("mean", "");
  // Release 0.3 stored no quantiles for a point where the measure had no value.
  const Reading& fullest = *std::ranges::max_element(
      readings, {}, [&](const Reading& each) { return each[example.name].levels().size(); });
  for (const SummaryQuantile& quantile : fullest[example.name].levels()) {
    add(quantile.name, fmt::format("_{}", quantile.name));
  }
}

}  // namespace

std::vector<std::string> headline_measures(const Base& base) {
  // The JSON of a study always has these fields, even where they are null.
  std::vector<std::string> names{"service_reliability", "goodput",   "completion_time", "cost",
                                 "sla_breach",          "sla_credit"};
  for (const Measure& measure : base.simulation->measures) {
    if (measure.prominence == Prominence::headline &&
        std::ranges::count(names, measure.path()) == 0) {
      names.push_back(measure.path());
    }
  }
  return names;
}

std::vector<std::string> without_single_groups(std::vector<std::string> measures) {
  std::erase_if(measures, [](const std::string& name) { return name.starts_with("jobs."); });
  return measures;
}

std::vector<std::string> defined_in(const std::vector<Reading>& readings,
                                    std::vector<std::string> measures) {
  std::erase_if(measures, [&](const std::string& name) {
    return std::all_of(readings.begin(), readings.end(),
                       [&](const Reading& each) { return std::isnan(each[name].mean.value); });
  });
  return measures;
}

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

bool is_cut_off(const Base& base, const Reading& reading) {
  return base.scenario.job.work && reading["completed"].mean.value < 1;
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

void add_estimates(std::vector<Array>& arrays, const Array& like,
                   const std::vector<Estimate>& estimates) {
  // A path may hold a user's name, or be that of an axis.
  const bool is_path = like.name.find('.') != std::string::npos;
  const std::string name = is_path ? array_name(like.name, arrays) : like.name;
  const auto add = [&](const char* suffix, const char* remark, double Estimate::*field) {
    Array::Numbers values(estimates.size());
    std::transform(estimates.begin(), estimates.end(), values.begin(), std::mem_fn(field));
    arrays.push_back(
        {name + suffix, like.long_name + remark, like.units, like.axes, std::move(values)});
  };
  add("", "", &Estimate::value);
  add("_stderr", " (standard error)", &Estimate::standard_error);
  add("_low", " (lower end of the 95% interval)", &Estimate::low);
  add("_high", " (upper end of the 95% interval)", &Estimate::high);
}

void add_readings(std::vector<Array>& arrays, const std::vector<std::string>& axes,
                  const std::vector<Reading>& readings) {
  std::set<std::string> added;
  Array::Texts reasons;
  for (const Reading& reading : readings) {
    reasons.push_back(reading.reason);
    for (const Figure& figure : reading.figures) {
      if (added.insert(figure.name).second) add_figure(arrays, axes, readings, figure);
    }
  }
  arrays.push_back({"reason", "why there are no figures; empty if there are", "1", axes, reasons});
  if (!added.contains("cluster.offered_load")) return;
  Array::Texts overloads(readings.size());
  std::ranges::transform(readings, overloads.begin(), &Reading::overload);
  arrays.push_back(
      {"overload", "why the cluster cannot carry its load; empty if it can", "1", axes, overloads});
}

InputError none_valid(const Base& base, const std::string& noun, const Reading& first) {
  return InputError({{base.name},
                     "",
                     fmt::format("none of the {} is valid; the first: {}", noun, first.reason),
                     ""});
}

void add_doubts(Page& page, const Base& base, const std::vector<Reading>& readings,
                const std::string& noun) {
  std::vector<const Reading*> invalid;
  std::uint64_t censored = 0;
  for (const Reading& reading : readings) {
    if (!reading.valid() && reading.reason != not_sampled && reading.overload.empty())
      invalid.push_back(&reading);
    if (is_cut_off(base, reading)) ++censored;
  }
  if (invalid.size() == readings.size()) throw none_valid(base, noun, readings.front());
  const std::string all = with_commas(readings.size());
  if (!invalid.empty()) {
    page.warnings.push_back(fmt::format("{} of {} {} are invalid; the first: {}",
                                        with_commas(invalid.size()), all, noun,
                                        invalid.front()->reason));
  }
  const auto starts_new = [](const Reading& each) { return !each.no_steady_state.empty(); };
  if (const auto first = std::ranges::find_if(readings, starts_new); first != readings.end()) {
    page.warnings.push_back(fmt::format(
        "{} of {} {} have no steady state, so they start new, with nothing in repair; the first: "
        "{}",
        with_commas(static_cast<std::uint64_t>(std::ranges::count_if(readings, starts_new))), all,
        noun, first->no_steady_state));
  }
  const auto is_overloaded = [](const Reading& each) { return !each.overload.empty(); };
  if (const auto first = std::ranges::find_if(readings, is_overloaded); first != readings.end()) {
    page.warnings.push_back(fmt::format(
        "in {} of {} {} the cluster cannot carry its load, so {}; in the first, {}",
        with_commas(static_cast<std::uint64_t>(std::ranges::count_if(readings, is_overloaded))),
        all, noun,
        first->valid() ? "their waits are too low, or depend on run.horizon" : "they are left out",
        first->overload));
  }
  if (censored > 0) {
    page.warnings.push_back(
        fmt::format("in {} of {} {} some trajectories reached run.horizon with work left, and "
                    "completion_time leaves those out{}",
                    with_commas(censored), all, noun,
                    base.scenario.cost ? ", and the cost is only that up to the horizon" : ""));
  }
}

}  // namespace faultline::planning
