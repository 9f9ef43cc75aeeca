#include "faultline/measures/precision.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "faultline/core/text.hpp"
#include "faultline/measures/results.hpp"
#include "faultline/stats/order_statistics.hpp"

namespace faultline {
namespace {

std::size_t column_to_watch(const Scenario& scenario, const Measures& measures) {
  const std::string& name = scenario.run.precision.value().measure;
  std::vector<std::string> names;
  for (std::size_t column = 0; column < measures.size(); ++column) {
    if (measures[column].report == Report::curve_only) continue;
    names.push_back(measures[column].path());
    if (names.back() == name || names.back() == lowercase(name)) return column;
  }
  const auto meant = nearest(name, names);
  throw InputError(scenario.problem(
      "run.precision.measure", in_quotes(name) + " is not a measure",
      meant ? fmt::format("did you mean \"{}\"?", *meant)
            : "use a name from the JSON summary, such as service_reliability or time.wait"));
}

void check_defined(const Scenario& scenario, const std::string& name) {
  const std::string needed = keys_lacking_for(name, scenario.job);
  if (needed.empty()) return;
  throw InputError(scenario.problem("run.precision.measure", name + " is not defined for this job",
                                    fmt::format("add {}", needed)));
}

/// Whether the trajectories behind a mean differ by more than rounding.
bool has_varied(const Estimate& mean, double count) {
  return mean.standard_error * std::sqrt(count) > slack * std::abs(mean.value);
}

/// Wilson's interval and a bound hold as they are, but their value may lie near one end.
double half_width_of_chance(const Estimate& chance, const Measure& measure, double count) {
  constexpr double handful = 10;
  const bool off_centre =
      measure.safeguard ? chance.is_lopsided()
                        : std::round(std::min(chance.value, 1 - chance.value) * count) < handful;
  return off_centre ? chance.margin() : (chance.high - chance.low) / 2;
}

}  // namespace

PrecisionGoal::PrecisionGoal(const Scenario& scenario, const Model& model, const Measures& measures)
    : column_(column_to_watch(scenario, measures)),
      measure_(measures[column_]),
      unseen_(model, measures, measure_) {
  for (std::size_t column = 0; column < measures.size(); ++column) {
    if (measure_.path() == "wall_time" && measures[column].is_in(ledger_group)) {
      parts_.push_back(column);
    }
  }
  check_defined(scenario, measure_.path());
  const auto& half_width = scenario.run.precision->half_width;
  const bool time = measure_.quantity == Quantity::time;
  if (time != std::holds_alternative<Duration>(half_width)) {
    throw InputError(scenario.problem(
        "run.precision.half_width", measure_.path() + (time ? " is a time" : " is not a time"),
        time ? "give a duration, as in \"10 min\"" : "give a plain number, as in 0.001"));
  }
  wanted_ = time ? std::get<Duration>(half_width).count() : std::get<double>(half_width);
}

std::uint64_t PrecisionGoal::next_test(std::uint64_t trajectories) {
  std::uint64_t test = 1000;
  while (test <= trajectories) test += test / 5;
  return test;
}

bool PrecisionGoal::stops(const Tally& tally) const {
  return tally.trajectories > 0 && next_test(tally.trajectories - 1) == tally.trajectories &&
         half_width(tally) <= wanted_;
}

std::string PrecisionGoal::shortfall(const Tally& tally) const {
  const double reached = half_width(tally);
  if (reached <= wanted_) return "";
  const Estimate estimate = estimate_of(measure_, tally, column_);
  const double reported = (estimate.high - estimate.low) / 2;
  const char* unit = measure_.quantity == Quantity::time ? " h" : "";
  return fmt::format(
      "run.precision was not reached: after {} trajectories the half-width of {} {} {}, not "
      "{:.3g}{}; go on with --resume and a larger -n",
      with_commas(tally.trajectories), measure_.path(),
      reported <= wanted_ ? "rests on too few rare values, and may be" : "is",
      std::isnan(reached) ? "undefined" : fmt::format("{:.3g}{}", reached, unit), wanted_, unit);
}

double PrecisionGoal::half_width(const Tally& tally) const {
  const Estimate estimate = estimate_of(measure_, tally, column_);
  const Moments& moments = tally.columns[column_].moments;
  const auto count = static_cast<double>(moments.count());
  if (measure_.report == Report::probability || measure_.safeguard) {
    const auto& denominators = tally.columns[column_].denominators;
    return half_width_of_chance(estimate, measure_,
                                denominators ? denominators->moments().sum() : count);
  }
  const double reported = (estimate.high - estimate.low) / 2;
  if (measure_.estimator || std::isnan(reported)) return reported;

  // What was never seen shifts the mean, and gets only a quarter of the half-width for that.
  const double unseen = 4 * unseen_.shift_of_mean(tally.trajectories);
  if (!has_varied(estimate, count)) {
    const double may_differ = estimate_probability(0, moments.count()).high;
    return std::max({reported, unseen, may_differ * unseen_.largest_deviation()});
  }
  constexpr double enough = 25;  // Cochran's rule for Student's interval
  return std::max(unseen, reported * std::max(1.0, enough / influential_values(tally)));
}

double PrecisionGoal::influential_values(const Tally& tally) const {
  const auto by_variance = [&](std::size_t a, std::size_t b) {
    return tally.columns[a].moments.variance() < tally.columns[b].moments.variance();
  };
  const Column& column =
      tally.columns[parts_.empty() ? column_ : *std::ranges::max_element(parts_, by_variance)];
  const auto count = static_cast<double>(column.moments.count());
  // Each formula gives k if k values are alike, and lie far from all the others.
  if (column.denominators) {
    const Estimate ratio = estimate_of(measure_, column);
    return ratio.value * ratio.value / (ratio.standard_error * ratio.standard_error);
  }
  if (column.histogram) {
    const double skewness = OrderStatistics(*column.histogram).skewness();
    return count / (skewness * skewness);
  }
  return count * column.moments.mean() * column.moments.mean() / column.moments.variance();
}

}  // namespace faultline
