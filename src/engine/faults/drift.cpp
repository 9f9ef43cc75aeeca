#include "engine/faults/drift.hpp"

#include <algorithm>
#include <cmath>

#include "faultline/random/portable_math.hpp"

namespace faultline {
namespace {

constexpr double shortest_drift_step = 6;

}  // namespace

DriftPlan::Normal DriftPlan::after(double hours, double from) const {
  if (pull == 0) return {from, std::sqrt(variance * hours)};
  const double faded = -portable::expm1(-pull * hours);
  return {from + faded * (centre - from), std::sqrt(variance * faded * (2 - faded) / (2 * pull))};
}

double DriftPlan::factor_at(double logarithm) const {
  return std::clamp(portable::exp(std::clamp(logarithm, -100.0, 100.0)), 1 / cap, cap);
}

/// Integrates by the midpoint rule in time, and by the trapezoid rule over the normal density.
double DriftPlan::mean_factor_until(double time) const {
  constexpr int parts = 16;
  std::array<Normal, parts> laws{};
  for (std::size_t part = 0; part < laws.size(); ++part) {
    laws[part] = after(time * (static_cast<double>(part) + 0.5) / parts, 0);
  }
  double sum = 0;
  double weights = 0;
  for (int halves = -10; halves <= 10; ++halves) {
    const double z = halves / 2.0;
    const double weight = portable::exp(-z * z / 2);
    for (const Normal& law : laws) sum += weight * factor_at(law.mean + z * law.deviation);
    weights += weight * parts;
  }
  return sum / weights;
}

/// In one step the logarithm moves by about a quarter at most, by chance or by the pull.
double DriftPlan::longest_step() const {
  const double rate =
      std::max({16 * variance, 4 * pull * std::max(1.0, std::abs(centre)), 1 / WorkPlan::endless});
  return std::max(shortest_drift_step, 1 / rate);
}

Drift::Drift(const Model& model, EventLog& log)
    : plan_(model.cluster.drift), longest_step_(plan_ ? plan_->longest_step() : never), log_(log) {}

void Drift::restart(TrajectoryKey key) {
  static constexpr Purpose purpose("drift");
  if (!plan_) return;
  stream_ = Stream(key, purpose);
  used_ = normals_.size();
  exposure_ = {};
  logarithm_ = drawn_for_ = next_change_ = 0;
  noted_ = 1;
}

void Drift::change() {
  constexpr double worth_a_note = 1.25;
  const double now = next_change_;
  // Early steps are short, or a short job would meet the spread of a time that it never sees.
  const double step = std::min(longest_step_, std::max(shortest_drift_step, now / 4));
  const double middle = now + step / 2;
  const DriftPlan::Normal law =
      plan_->after(middle - std::exchange(drawn_for_, middle), logarithm_);
  logarithm_ = law.mean + law.deviation * next_normal();
  exposure_.set_factor(now, plan_->factor_at(logarithm_));
  next_change_ = now + step;
  if (factor() < noted_ * worth_a_note && factor() * worth_a_note > noted_) return;
  noted_ = factor();
  log_.note(now, EventKind::rate_drifts, static_cast<std::uint32_t>(std::lround(100 * noted_)));
}

void Drift::report(double end) {
  if (!plan_) return;
  while (next_change_ < end) change();
  log_.totals.mean_drift = end > 0 ? exposure_.at(end) / end : 1;
}

double Drift::next_normal() {
  if (used_ == normals_.size()) {
    batch::normal(stream_, normals_);
    used_ = 0;
  }
  return normals_[used_++];
}

}  // namespace faultline
