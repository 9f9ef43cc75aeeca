#include "engine/rare/steering.hpp"

#include <cmath>
#include <utility>

namespace faultline {
namespace {

/// Each change of an ageing class's factor costs time for every clock, so lesser ones are not made.
constexpr double least_ageing_change = 0.1;

}  // namespace

Steering::Steering(const Tilt& tilt)
    : channels_(*tilt.channels),
      backlog_(*channels_.backlog),
      outlook_(*tilt.outlook),
      classes_(backlog_.classes.size()) {
  for (std::size_t i = 0; i < classes_.size(); ++i) {
    classes_[i].greatest_factor = outlook_.greatest_factor(backlog_.classes[i]);
  }
  // Candidates come at the greatest factor throughout, times the mode's own, and each takes time.
  for (std::size_t channel = 0; channel < channels_.all.size(); ++channel) {
    if (!is_fault(channels_.all[channel].role)) continue;
    const auto& index = backlog_.class_of_mode[channels_.all[channel].source];
    if (!index) continue;
    const double affordable = std::max(10.0, 300 / backlog_.classes[*index].faults) /
                              tilt.factor({Proposal::shortage}, channel);
    double& greatest = classes_[*index].greatest_factor;
    greatest = std::clamp(affordable, 1.0, greatest);
  }
}

void Steering::restart(double now) {
  now_ = now;
  load_ = nodes_out_ = stepped_nodes_ = shortage_ = shortage_hours_ = aimed_at_ = 0;
  ends_.clear();
  hours_.assign(outlook_.levels(), {});
  curve_ = {};
  for (OfClass& each : classes_) {
    each.factor = 1;
    each.extra_hours = {};
    each.changes.assign(1, {now, 1});
  }
  aim(0, 0, 0);
}

void Steering::advance(double now, bool busy) {
  const double before = std::exchange(now_, now);
  for (std::size_t i = 0; i < classes_.size(); ++i) {
    const double hours = std::max(0.0, now - std::max(before, backlog_.classes[i].from));
    classes_[i].extra_hours[busy ? 1 : 0] += (classes_[i].factor - 1) * hours;
  }
  if (before >= 0) {
    HoursAtLevel& level = hours_[outlook_.level_of(aimed_at_)];
    level.all += now - before;
    level.short_of_nodes += shortage_ * (now - before);
    shortage_hours_ += shortage_ * (now - before);
  }
  while (ends_.next_time() <= now) stepped_nodes_ -= ends_.pop().nodes;
}

void Steering::aim(std::uint32_t nodes_out, double shortage, double outages) {
  nodes_out_ = nodes_out;
  shortage_ = shortage;
  const double span = channels_.model.horizon - channels_.start;
  expires_ = std::max(now_ + span * (1.0 / Outlook::time_parts), channels_.start);

  const Allowance& allowance = outlook_.allowance;
  const double usual_outages = allowance.outage_rate * (std::max(now_, 0.0) - shortage_hours_);
  const Outlook::Curve curve =
      outlook_.curve_at(now_, allowance.hours - shortage_hours_ - (outages - usual_outages));
  if (curve == curve_ && backlog() == aimed_at_) return;
  curve_ = curve;
  aimed_at_ = backlog();
  for (std::size_t i = 0; i < classes_.size(); ++i) {
    const FaultClass& faults = backlog_.classes[i];
    OfClass& each = classes_[i];
    const double gain = curve_.gain(aimed_at_, faults.load);
    const double factor = std::min(1 + faults.outlasts * gain, each.greatest_factor);
    if (faults.ages) {
      if (std::abs(factor / each.factor - 1) < least_ageing_change) continue;
      each.changes.push_back({now_, factor});
    }
    each.factor = factor;
  }
}

/// The odds that the repair ends in the step should fall as the chance of a miss rises with its
/// load. This factor does that exactly for a very small rise and a very large one.
double Steering::factor_of(const RepairStep& step) const {
  constexpr double greatest_gain = 1e4;
  return 1 / (1 + step.leverage * std::min(curve_.gain(backlog(), step.load), greatest_gain));
}

double Steering::backlog() const {
  return std::max(0.0, load_) + backlog_.per_node * std::max(0.0, nodes_out_ - stepped_nodes_);
}

}  // namespace faultline
