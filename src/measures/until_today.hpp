#pragma once

#include "measures/measure_list.hpp"

// The money and the energy of the time before today, in a forecast.

namespace faultline {

/// The job's past as a trajectory that ends today.
Outcome outcome_until_today(const Model& model);

/// The money or the energy that `[job]` has used since its start.
using Consumption = std::function<double(const Model&, const Outcome&)>;

/// Like MeasureList::with_model(), but the time before today counts at `[today.cost]` and
/// `[today.power]`, if those are given. The result is never below 0.
Extractor since_start(MeasureList& list, Consumption amount);

/// The model with the prices and the power of the time before today.
Model as_until_today(Model model);

}  // namespace faultline
