#include "faultline/measures/precision.hpp"

#include <fmt/format.h>

#include <cmath>

#include "faultline/core/text.hpp"
#include "faultline/measures/results.hpp"

namespace faultline {
namespace {

std::size_t find_column(const Scenario& scenario, const Measures& measures) {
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

}  // namespace

PrecisionGoal::PrecisionGoal(const Scenario& scenario, const Measures& measures)
    : column_(find_column(scenario, measures)), measure_(measures[column_]) {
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
  const char* unit = measure_.quantity == Quantity::time ? " h" : "";
  return fmt::format(
      "run.precision was not reached: after {} trajectories the half-width of {} is {}, not "
      "{:.3g}{}; go on with --resume and a larger -n",
      with_commas(tally.trajectories), measure_.path(),
      std::isnan(reached) ? "undefined" : fmt::format("{:.3g}{}", reached, unit), wanted_, unit);
}

double PrecisionGoal::half_width(const Tally& tally) const {
  const Estimate estimate = estimate_of(measure_, tally.columns[column_]);
  return (estimate.high - estimate.low) / 2;
}

}  // namespace faultline
