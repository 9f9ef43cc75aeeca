#pragma once

#include <algorithm>

#include "engine/faults/ageing_faults.hpp"
#include "engine/faults/bad_weeks.hpp"
#include "engine/faults/calendar.hpp"
#include "engine/faults/drift.hpp"
#include "engine/faults/lemons.hpp"
#include "engine/faults/poisson_faults.hpp"
#include "engine/faults/replay.hpp"
#include "engine/faults/simultaneous_faults.hpp"
#include "engine/start/work_in_progress.hpp"

namespace faultline {

/// The fault source for faults that are not independent. It merges its parts in order of time.
class CorrelatedFaults {
 public:
  CorrelatedFaults(const Model& model, EventLog& log);

  void restart(TrajectoryKey key) { restart(key, key); }
  void restart(TrajectoryKey key, TrajectoryKey same_lemons);
  void take_over(WorkInProgress& work);

  /// Goes on at time 0 with the relapses that `past` still expects.
  void take_over_relapses(const CorrelatedFaults& past) {
    calendar_.take_over_relapses(past.calendar_);
    look_ahead();
  }

  [[nodiscard]] double drift_factor() const { return drift_.factor(); }
  SuspendedClocks& suspended() { return ageing_.suspended(); }

  [[nodiscard]] double next_time() const { return next_time_; }
  [[nodiscard]] bool mid_event() const { return !simultaneous_.empty(); }

  bool prepare(double now) {
    now_ = now;
    const bool prepared = prepare_next();
    find_next_time();
    return prepared;
  }

  [[nodiscard]] const Candidate& pop() const { return prepared_; }
  [[nodiscard]] bool imposed() const { return imposed_; }

  [[nodiscard]] BlastRadius blast_radius_of(const Mode& mode) const {
    const bool lost_with_copy =
        mode.spread > 0 && mode.repaired && simultaneous_.spread_to_copy(now_);
    return lost_with_copy ? BlastRadius::rack : mode.blast_radius;
  }

  void accept(const Candidate& candidate) {
    const Mode& mode = modes_[candidate.fault.mode];
    if (mode.lemon_factor > 1 && lemons_.is_lemon(candidate.fault.first_node)) {
      log_.note(candidate.time, EventKind::lemon_fails, candidate.fault.first_node);
    }
    if (mode.spread > 0 && !imposed_) {
      simultaneous_.add_spread(candidate);
      find_next_time();
    }
  }

  void pass_over(const Fault& rejected, double now) {
    if (!rejected.has_clock()) return;
    ageing_.pass_over(rejected, now);
    look_ahead();
  }

  void suspend(const Fault& impossible) {
    if (impossible.has_clock()) ageing_.suspend(impossible);
  }

  template <class CanFail>
  void resume_suspended(double now, CanFail can_fail) {
    ageing_.resume_suspended(now, can_fail);
    next_of_the_rest_ = std::min(next_of_the_rest_, ageing_.next_time());
    find_next_time();
  }

  void renew(const Fault& fault, double now) {
    if (!fault.has_clock()) return;
    ageing_.renew(fault, now);
    look_ahead();
  }

  void heat_up(double now) {
    now_ = now;
    if (!simultaneous_.has_fatigue()) return;
    simultaneous_.add_fatigue();
    find_next_time();
  }

  /// The same for one of many jobs. `node_at(i)` gives the node of its GPU i.
  void heat_up(double now, std::uint32_t gpus, const SimultaneousFaults::NodeOfGpu& node_at) {
    now_ = now;
    simultaneous_.add_fatigue(gpus, node_at);
    find_next_time();
  }

  void renew(const RepairEnd& repair_end, double now) {
    if (repair_end.state == RepairEnd::under_way) return;
    now_ = now;
    renew(repair_end.fault, now);
    if (repair_end.state != RepairEnd::cured || lemons_.present()) follow_repair(repair_end);
  }

  void report(const Outcome& outcome) {
    bad_weeks_.report(outcome.wall_time);
    drift_.report(outcome.wall_time);
  }

 private:
  [[nodiscard]] double next_in_bad_weeks() const {
    return bad_weeks_.time_at(std::min(in_bad_weeks_.next_time(), lemons_.next_exposure()));
  }

  [[nodiscard]] double next_in_drift() const {
    return drift_.exposure().time_at(drifting_.next_time());
  }

  void look_ahead() {
    next_of_the_rest_ = std::min({steady_.next_time(), ageing_.next_time(), calendar_.next_time(),
                                  replay_.next_time(), bad_weeks_.next_change(),
                                  lemons_.next_onset(), next_in_drift(), drift_.next_change()});
    find_next_time();
  }

  void find_next_time() {
    next_time_ =
        mid_event() ? now_ : std::max(now_, std::min(next_in_bad_weeks(), next_of_the_rest_));
  }

  bool prepare_next() {
    if (mid_event()) [[unlikely]] {
      return impose(simultaneous_.pop());
    }
    imposed_ = false;
    if (next_of_the_rest_ < next_in_bad_weeks()) return prepare_the_rest();
    if (in_bad_weeks_.next_time() <= lemons_.next_exposure()) {
      const bool offered = offer(in_bad_weeks_.peek());
      in_bad_weeks_.pop();
      return offered;
    }
    const std::optional<Candidate> candidate = lemons_.pop(now_);
    return candidate && offer(*candidate);
  }

  /// Prepares a fault that is not thinned, unless it comes of a thermal cycle.
  bool impose(const Fault& fault) {
    imposed_ = modes_[fault.mode].fails_per_cycle == 0;
    prepared_ = {now_, 0, fault};
    return true;
  }

  /// Prepares a candidate for thinning. False for a burst, whose faults follow one by one.
  bool offer(const Candidate& candidate) {
    prepared_ = {now_, candidate.acceptance_draw, candidate.fault};
    if (!modes_[candidate.fault.mode].burst) [[likely]] {
      return true;
    }
    renew(candidate.fault, now_);
    simultaneous_.add_burst(prepared_);
    return false;
  }

  bool prepare_the_rest();
  bool prepare_ageing();
  void prepare_logged();
  void follow_repair(const RepairEnd& repair_end);

  const Mode* modes_;
  double start_;
  double bad_week_factor_;
  EventLog& log_;
  BadWeeks bad_weeks_;
  Drift drift_;
  Lemons lemons_;
  PoissonFaults in_bad_weeks_;  // its times are exposures of bad_weeks_
  PoissonFaults drifting_;      // likewise of drift_, for modes that bad weeks leave alone
  PoissonFaults steady_;
  AgeingFaults ageing_;
  Calendar calendar_;
  Replay replay_;
  SimultaneousFaults simultaneous_;

  double now_ = 0;
  double next_time_ = never;
  double next_of_the_rest_ = never;
  Candidate prepared_{};
  bool imposed_ = false;
};

}  // namespace faultline
