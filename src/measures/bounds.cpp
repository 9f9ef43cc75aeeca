#include "faultline/measures/bounds.hpp"

#include <algorithm>
#include <limits>

namespace faultline {

Bounds bounds_of(Quantity quantity) {
  if (quantity == Quantity::change) return {-std::numeric_limits<double>::infinity()};
  return quantity == Quantity::flag || quantity == Quantity::fraction ? Bounds{0, 1} : Bounds{0};
}

Bounds bounds_of(const Measure& measure, const Model& model) {
  if (model.sizes_are_drawn) return bounds_of(measure.quantity);
  const std::string path = measure.path();
  const double end = model.past.elapsed + model.horizon;
  if (path == "wall_time" || path == "completion_time") {
    return {std::min(model.past.elapsed + model.job.plan.work, end), end};
  }
  if (path == "time.productive") {
    return {model.past.work, model.past.work + std::min(model.job.plan.work, model.horizon)};
  }
  if (path == "peak_nodes_out") return {0, static_cast<double>(model.cluster.nodes)};
  if (path == "paid_goodput") return {0, std::min(1.0, measure.scale)};
  // Each time by account or by mode is a part of the wall time.
  const bool part = measure.quantity == Quantity::time && is_by_account_or_mode(measure);
  return part || path == "bad_week_time" ? Bounds{0, end} : bounds_of(measure.quantity);
}

Estimate within(const Bounds& bounds, Quantity quantity, const Estimate& estimate) {
  return bounds.cut(bounds_of(quantity).clamp(estimate));
}

}  // namespace faultline
