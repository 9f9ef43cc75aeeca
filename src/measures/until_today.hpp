#pragma once

#include "measures/measure_list.hpp"

// Joins the money and the energy of the time before today to those of a forecast.

namespace faultline {

/// The job's past as a trajectory that ends today.
Outcome outcome_until_today(const Model& model);

/// Money or energy that `[job]` uses.
struct Consumption {
  std::function<double(const Model&, const Outcome&)> whole;
  std::function<double(const Model&)> until_today;  // the part of `whole` that is past
  std::optional<double> stated;                     // what replaces that part
};

/// The value of `[today.spent]`, if it has that one.
std::optional<double> stated_past(const Model& model, std::optional<double> SpentSpec::*member);

/// The whole consumption, with the past that is stated. It is never below 0.
Extractor since_start(MeasureList& list, Consumption consumption);

}  // namespace faultline
