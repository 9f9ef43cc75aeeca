#pragma once

#include "engine/intervals/layout.hpp"

namespace faultline::intervals {

/// The intervals with the best mean goodput, for the tiers that the model leaves to the engine.
/// `given` has the stated ones, and the closed form's for the file system. If no faster tier is to
/// be chosen, `given` comes back unless another interval beats it by 0.1 points.
Intervals best_intervals(const Model& model, const Intervals& given);

}  // namespace faultline::intervals
