#pragma once

#include <algorithm>
#include <vector>

#include "engine/rare/channels.hpp"
#include "faultline/engine/outcome.hpp"

namespace faultline {

/// The hours that trajectories spent at one level of the backlog.
struct HoursAtLevel {
  double all = 0;
  double short_of_nodes = 0;  // an elastic job adds only the share of its replicas that it lacks
};

/// The hours of a ledger that went to outages and lost work, other than waits for nodes.
inline double outage_hours(const Ledger& ledger) {
  return ledger[Account::lost] + ledger[Account::detect] + ledger[Account::diagnose] +
         ledger[Account::restart];
}

/// How much shortage of nodes a job can bear.
struct Allowance {
  double hours = 0;        // if its other losses are as usual
  double deviation = 0;    // the standard deviation of those
  double outage_rate = 0;  // hours of outage and lost work, in an hour that is not short of nodes
};

/// The chance of a miss from each state of a trajectory, in a birth-death chain that stands in for
/// the backlog. If the chain were exact, then multiplying the rate of each event by the change that
/// it makes to this chance would give every trajectory the same weight (Doob's h-transform). An
/// inexact chain only makes the weights less even.
class Outlook {
 public:
  /// The log of the chance against the backlog, for one time and one allowance.
  class Curve {
   public:
    /// About the share by which the chance grows if `load` is added to `backlog`.
    [[nodiscard]] double gain(double backlog, double load) const {
      const double rise = std::max(0.0, at(backlog + load) - at(backlog));
      // The series is much quicker, and steering need not be exact.
      return rise < 1 ? rise + rise * rise * (0.5 + 0.2 * rise) : portable::exp(rise) - 1;
    }

    bool operator==(const Curve&) const = default;

   private:
    friend Outlook;

    [[nodiscard]] double at(double backlog) const {
      const double place = std::min(backlog * levels_per_unit_, last_);
      const auto level = static_cast<std::ptrdiff_t>(place);
      const double part = place - static_cast<double>(level);
      return logs_[level] * (1 - part) + logs_[level + 1] * part;
    }

    const float* logs_ = nullptr;
    double levels_per_unit_ = 0;
    double last_ = 0;
  };

  /// Begins flat, so that it changes no rate. `channels` must have a backlog.
  explicit Outlook(const Channels& channels);

  /// Solves the chain. `seen` tells it at what levels the job is short of nodes.
  void solve(const std::vector<HoursAtLevel>& seen);

  /// `left` is what remains of the allowance.
  [[nodiscard]] Curve curve_at(double now, double left) const;

  /// The greatest factor that is of use to the class.
  [[nodiscard]] double greatest_factor(const FaultClass& faults) const;

  [[nodiscard]] std::size_t levels() const { return levels_; }
  [[nodiscard]] std::size_t level_of(double backlog) const {
    // NOLINTNEXTLINE(bugprone-incorrect-roundings): it is never negative, and lround is slow
    return std::min(static_cast<std::size_t>(backlog * levels_per_unit_ + 0.5), levels_ - 1);
  }

  /// The chain counts the time that the job must still run in this many parts.
  static constexpr std::size_t time_parts = 48;

  Allowance allowance;

 private:
  [[nodiscard]] std::vector<double> shortage_by_level(const std::vector<HoursAtLevel>& seen) const;
  [[nodiscard]] bool is_flat() const { return logs_.size() == levels_; }

  const Channels* channels_;
  double short_from_;  // the backlog at which the spares are used up
  double level_width_;
  double levels_per_unit_;
  std::size_t levels_;

  // The other two axes of the table. Part 0 of the allowance is a certain miss, and the next
  // `parts_overdrawn_` are a miss unless the other losses are lower than usual.
  double time_parts_per_hour_ = 0;
  double allowance_parts_per_hour_ = 0;
  std::size_t allowance_parts_ = 1;
  std::size_t parts_overdrawn_ = 0;

  std::vector<float> logs_;  // by time, then allowance, then level
};

}  // namespace faultline
