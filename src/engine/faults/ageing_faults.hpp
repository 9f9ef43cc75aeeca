#pragma once

#include <vector>

#include "engine/cluster/repair_task.hpp"
#include "engine/event_heap.hpp"
#include "engine/fault.hpp"
#include "engine/faults/cohort.hpp"
#include "engine/faults/suspended_clocks.hpp"
#include "engine/faults/tournament.hpp"

namespace faultline {

/// The candidates of modes whose hazard depends on age. A unit leaves its cohort with its first
/// candidate, accepted or not, and has its own clock and stream from then on. So nothing that
/// happens to one unit changes the candidates of another.
class AgeingFaults {
 public:
  explicit AgeingFaults(const Model& model);

  void restart(TrajectoryKey key);

  /// Call this after restart(). Each task of an ageing unit gets a clock of this source, which is
  /// stopped until the repair renews it.
  void take_over(std::vector<RepairTask>& tasks);

  [[nodiscard]] double next_time() const { return next_time_; }

  /// The candidate's clock is then stopped until it is passed over, suspended or renewed.
  [[gnu::flatten]] Candidate pop();

  void pass_over(const Fault& rejected, double now);

  /// Stops the clock of a unit that cannot fail for now. Far past its mean life, it would otherwise
  /// have trillions of rejected candidates.
  void suspend(const Fault& impossible) { suspended_.add(impossible); }
  SuspendedClocks& suspended() { return suspended_; }

  /// Call this whenever a unit may have become able to fail.
  template <class CanFail>
  void resume_suspended(double now, CanFail can_fail) {
    suspended_.resume([&](const Fault& fault) {
      if (!can_fail(fault)) return false;
      resume(fault, now);
      return true;
    });
  }

  [[gnu::flatten]] void renew(const Fault& fault, double now);

  /// Candidates come at this multiple of their mode's bound, and are thinned to the drift's factor.
  [[nodiscard]] double ceiling() const { return ceiling_; }

  /// Keeps the ceiling above the factor, and near it.
  void follow_drift(double now, double factor);

 private:
  struct Clock {
    double birth;
    double hazard;  // cumulative, at its latest candidate
    SmallStream stream;
  };

  /// A clock that fires after Model::usual_end. It is placed only once no earlier one is left.
  struct Distant {
    Fault fault;
    double uniform;
  };

  Cohort& cohort_of(const Fault& fault) { return cohorts_[cohort_of_mode_[fault.mode]]; }
  void look_ahead() { next_time_ = std::min(first_in_cohorts_.earliest(), own_.next_time()); }

  void start_cohorts();
  void add_next_member(std::uint32_t index);
  void schedule(const Fault& fault, double now);
  [[gnu::noinline]] void place(const Fault& fault, double uniform, double now);
  [[gnu::noinline]] void place_distant(double now);
  [[nodiscard]] bool surely_passes(double hazard, const Fault& fault, double uniform) const;
  void resume(const Fault& fault, double now);
  void set_aside(const Fault& fault);

  const Model& model_;
  std::vector<Cohort> cohorts_;
  std::vector<std::uint32_t> cohort_of_mode_;
  std::vector<Clock> clocks_;

  // Most candidates are a unit's first, so the next of each cohort is kept out of the heap.
  std::vector<Candidate> next_members_;
  Tournament first_in_cohorts_;
  EventHeap<Candidate> own_;
  double next_time_ = never;

  std::vector<Distant> distant_;
  std::vector<Fault> beyond_;  // with a drift: clocks that outlast the horizon at this ceiling
  double ceiling_ = 1;
  std::size_t redrawn_ = 0;  // clocks, when the ceiling was set
  std::size_t popped_ = 0;   // candidates, since then
  SuspendedClocks suspended_;
  TrajectoryKey key_;
};

}  // namespace faultline
