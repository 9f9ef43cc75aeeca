#pragma once

#include "faultline/measures/measure.hpp"

// The range of values that a measure can take. No interval is reported beyond it.

namespace faultline {

/// The range of a quantity in any model.
Bounds bounds_of(Quantity quantity);

Bounds bounds_of(const Measure& measure, const Model& model);

/// Cuts an estimate to `bounds`, which are those of a measure of that quantity.
Estimate within(const Bounds& bounds, Quantity quantity, const Estimate& estimate);

}  // namespace faultline
