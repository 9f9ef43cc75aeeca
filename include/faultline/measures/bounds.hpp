#pragma once

#include "faultline/measures/measure.hpp"

// What a measure can come to. No interval is reported beyond that.

namespace faultline {

/// In any model.
Bounds bounds_of(Quantity quantity);

Bounds bounds_of(const Measure& measure, const Model& model);

/// `bounds` are of a measure of that quantity.
Estimate within(const Bounds& bounds, Quantity quantity, const Estimate& estimate);

}  // namespace faultline
