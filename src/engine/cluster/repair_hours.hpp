#pragma once

#include <algorithm>
#include <cmath>

#include "engine/fault.hpp"

namespace faultline {

/// The windows of `repair.hours`, laid against the time of one trajectory.
class RepairHours {
 public:
  explicit RepairHours(const ClusterModel& cluster)
      : plan_(cluster.repair_hours), time_zero_(cluster.time_zero) {}

  void restart(TrajectoryKey key) {
    static constexpr Purpose purpose("time of the week");
    monday_ =
        0 - (time_zero_ ? *time_zero_ : hours_per_week * open_uniform(Stream(key, purpose).next()));
  }

  /// The next time that lies in a window, which may be `now`. An opening has the same bits from
  /// wherever it is sought, so the units that wait for it come back at one instant.
  [[nodiscard]] double next_open(double now) const {
    if (!plan_) return now;
    const double week = week_of(now);
    // Rounding may have put `now` on either side of a Monday.
    for (const double start : {start_of(week - 1), start_of(week), start_of(week + 1)}) {
      const auto window = std::ranges::partition_point(
          plan_->windows, [&](const WeekWindow& each) { return start + each.closes < now; });
      if (window != plan_->windows.end()) return std::max(now, start + window->opens);
    }
    return now;
  }

  /// The hours since the last window closed, at time 0. It is 0 if a window is open.
  [[nodiscard]] double closed_at_zero() const {
    if (next_open(0) == 0) return 0;
    double closed = plan_->windows.back().closes - hours_per_week;
    for (const WeekWindow& window : plan_->windows) {
      if (window.closes < -monday_) closed = window.closes;
    }
    return -monday_ - closed;
  }

  /// The start of the week that holds time 0.
  [[nodiscard]] double monday() const { return monday_; }

 private:
  [[nodiscard]] double week_of(double time) const {
    return std::floor((time - monday_) / hours_per_week);
  }
  [[nodiscard]] double start_of(double week) const { return monday_ + week * hours_per_week; }

  const std::optional<HoursPlan>& plan_;
  const std::optional<double>& time_zero_;
  double monday_ = 0;
};

}  // namespace faultline
